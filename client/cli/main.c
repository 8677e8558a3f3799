/* omp-remote: the client's command line. */
#include <stdio.h>

#include "client/cli/commands.h"
#include "client/common/address_book.h"

static bool print_key(struct omr_arguments *arguments, struct omr_error *err)
{
	struct omr_key_pair keys;

	(void)arguments;
	if (!omr_user_keys(&keys, err))
		return false;
	puts(omr_key_text(&keys.public_key).text);
	omr_key_pair_wipe(&keys);
	return true;
}

static bool add_server(struct omr_arguments *arguments, struct omr_error *err)
{
	return omr_address_book_save(arguments->operands[0], arguments->operands[1], err);
}

static const struct omr_command key_command = {
	.name = "key",
	.summary = "Print your public key, for a server's admin to authorise.\n"
		   "It is made on first use.",
	.run = print_key,
};

static const struct omr_command add_command = {
	.name = "add",
	.operands = "NAME ADDRESS",
	.operand_count = 2,
	.summary = "Save a server's address under a name.\n"
		   "ADDRESS is SERVERKEY@HOST[:PORT]. The first server saved is the default.",
	.run = add_server,
};

static const struct omr_command *const commands[] = {
	&omr_run_command,     &omr_env_command,
	&key_command,	      &add_command,
	&omr_devices_command, &omr_cflags_command,
	&omr_fflags_command,  &omr_inspect_command,
	&omr_doctor_command,  NULL,
};

int main(int argc, char **argv)
{
	static struct omr_cli_options options;
	static const struct omr_program program = {
		"omp-remote", "Runs a program's OpenMP target regions on another machine.",
		commands, .options = &options};

	(void)argc;
	return omr_program_run(&program, argv);
}
