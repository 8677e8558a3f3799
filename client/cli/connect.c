/* Finds the servers that a command uses, starts them if necessary, and connects to them. */
#include "client/common/address_book.h"

#include <stdlib.h>

#include "client/cli/commands.h"
#include "client/cli/start_servers.h"
#include "core/os/stderr.h"

/* Returns the servers that --server or the environment names. "" means the first saved server. */
static const char *named_servers(const struct omr_cli_options *options)
{
	const char *servers =
		options->server ? options->server : getenv("LIBOMPTARGET_REMOTE_SERVERS");

	return servers ? servers : "";
}

/* Resolves the addresses at once, so that a mistake shows before the program starts. */
bool omr_cli_provide_servers(const struct omr_arguments *arguments, struct omr_error *err)
{
	omr_address_list addresses = {0};
	bool ok = omr_start_cluster_servers(arguments, err) &&
		  omr_address_book_resolve(named_servers(arguments->options), &addresses, err);

	free(addresses.at);
	if (!ok)
		return false;
	if (addresses.count)
		return setenv("LIBOMPTARGET_REMOTE_SERVERS", named_servers(arguments->options),
			      1) == 0 ||
		       omr_fail_memory(err);
	if (!omr_start_local_server(err))
		return false;
	omr_print_notice(
		"no server is named or saved, so this run has a private server on this machine");
	return true;
}

bool omr_cli_connect(const struct omr_arguments *arguments, struct omr_link *link,
		     struct omr_error *err)
{
	struct omr_path directory;

	return omr_start_cluster_servers(arguments, err) &&
	       omr_path_beside_executable("../" OMR_PRIVATE_DIR, &directory, err) &&
	       omr_link_start(link, directory.text, named_servers(arguments->options), err);
}

void omr_cli_disconnect(struct omr_link *link)
{
	omr_link_finish(link);
	omr_link_free(link);
}
