/* `cflags`: how to build for what the servers offer. */
#include <stdio.h>
#include <string.h>

#include "client/cli/commands.h"
#include "core/image/target.h"

struct flag {
	char text[512];
};

static struct flag flag_for(const struct omr_offer *offer)
{
	struct flag flag;

	omr_target_flag(offer->device->architecture, flag.text, sizeof(flag.text));
	return flag;
}

static bool print_flags(struct omr_arguments *arguments, struct omr_error *err)
{
	struct omr_link link;
	const struct omr_offer *offers;

	if (!omr_cli_connect(arguments, &link, err))
		return false;
	offers = link.offers.at;
	printf("-fopenmp");
	/* clang cannot mix --offload-arch with the CPU's flag, so GPUs win where there are any. */
	for (size_t i = 0; i < link.offers.count && offers[i].is_gpu == offers[0].is_gpu; i++) {
		size_t same = 0;

		while (strcmp(flag_for(&offers[same]).text, flag_for(&offers[i]).text) != 0)
			same++;
		if (same == i)
			printf(" %s", flag_for(&offers[i]).text);
	}
	putchar('\n');
	omr_cli_disconnect(&link);
	return true;
}

const struct omr_command omr_cflags_command = {
	.name = "cflags",
	.summary = "Print the clang flags that build for the servers' devices.\n"
		   "They are for the GPUs, or for the CPU if there are no GPUs.",
	.options = (const struct omr_option[]){OMR_SERVER_OPTION, {0}},
	.run = print_flags,
};
