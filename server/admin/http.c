#include "server/admin/http.h"

#include <errno.h>
#include <microhttpd.h>
#include <stdlib.h>
#include <string.h>

#include "core/os/socket.h"
#include "server/admin/metrics.h"

enum {
	MOST_CONNECTIONS = 32,
	IDLE_SECONDS = 10,
};

/* Writes /healthz. The reason for a lost GPU is only logged, since anybody may read this page. */
static unsigned write_health(struct omr_broker *broker, FILE *out)
{
	bool lost = omr_device_health_failure(&broker->inventory);

	fputs(broker->stop_at ? "stopping\n" : lost ? "a GPU is lost\n" : "ok\n", out);
	return broker->stop_at || lost ? MHD_HTTP_SERVICE_UNAVAILABLE : MHD_HTTP_OK;
}

static unsigned write_page(struct omr_broker *broker, const char *method, const char *path,
			   FILE *out)
{
	if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0) {
		fputs("use GET\n", out);
		return MHD_HTTP_METHOD_NOT_ALLOWED;
	}
	if (strcmp(path, "/metrics") == 0) {
		omr_metrics_write(broker, out);
		return MHD_HTTP_OK;
	}
	if (strcmp(path, "/healthz") == 0)
		return write_health(broker, out);
	fputs("there are only /metrics and /healthz\n", out);
	return MHD_HTTP_NOT_FOUND;
}

static enum MHD_Result respond(void *broker, struct MHD_Connection *connection, const char *path,
			       const char *method, const char *version, const char *upload,
			       size_t *upload_size, /* NOLINT(readability-non-const-parameter) */
			       void **request)
{
	struct MHD_Response *response = NULL;
	enum MHD_Result result;
	char *page = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&page, &size);
	unsigned status;

	(void)version, (void)upload, (void)upload_size, (void)request;
	if (!out)
		return MHD_NO;
	status = write_page(broker, method, path, out);
	if (fclose(out) == 0)
		response = MHD_create_response_from_buffer(size, page, MHD_RESPMEM_MUST_COPY);
	free(page);
	if (!response)
		return MHD_NO;
	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE,
				"text/plain; version=0.0.4; charset=utf-8");
	result = MHD_queue_response(connection, status, response);
	MHD_destroy_response(response);
	return result;
}

bool omr_http_start(struct omr_http *http, struct omr_broker *broker,
		    const struct omr_endpoint *endpoint, struct omr_error *err)
{
	struct omr_host_addresses found;
	int listener;

	if (!omr_socket_resolve(endpoint->host, endpoint->port, &found, err)) {
		omr_error_prepend(err, "--metrics: ");
		return false;
	}
	/* Listen here, because libmicrohttpd's own attempt would lose errno. */
	listener = omr_socket_listen(&found.at[0], SOCK_NONBLOCK);
	if (listener < 0) {
		const char *reason = strerror(errno);

		return omr_fail(err, OMR_ERR_SYSTEM,
				"cannot listen on %s: %s; choose another address with --metrics",
				omr_endpoint_text(endpoint).text, reason);
	}
	http->daemon = MHD_start_daemon(
		MHD_USE_EPOLL, 0, NULL, NULL, respond, broker, MHD_OPTION_LISTEN_SOCKET, listener,
		MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS,
		MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
	if (!http->daemon)
		return omr_fail(err, OMR_ERR_SYSTEM, "libmicrohttpd cannot start, for --metrics");
	http->descriptor = MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
	http->endpoint = *endpoint;
	if (endpoint->port == 0)
		http->endpoint.port =
			MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_BIND_PORT)->port;
	return true;
}

void omr_http_stop(struct omr_http *http)
{
	if (http->daemon)
		MHD_stop_daemon(http->daemon);
	http->daemon = NULL;
}

void omr_http_service(struct omr_http *http)
{
	if (http->daemon)
		MHD_run(http->daemon);
}

bool omr_http_has_work(struct omr_http *http)
{
	MHD_UNSIGNED_LONG_LONG milliseconds;

	return http->daemon && MHD_get_timeout(http->daemon, &milliseconds) == MHD_YES &&
	       milliseconds == 0;
}
