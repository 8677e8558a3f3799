/* Socket addresses, connecting, and passing descriptors. */
#include "core/os/socket.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <unistd.h>

#include "core/os/file.h"
#include "tests/unit/unit.h"

static void a_number_resolves_with_its_port(void **state UNUSED)
{
	struct omr_host_addresses found;

	assert_true(omr_socket_resolve("127.0.0.1", 7745, &found, NULL));
	assert_int_equal(found.count, 1);
	assert_int_equal(found.at[0].size, sizeof(struct sockaddr_in));
	assert_int_equal(ntohs(((struct sockaddr_in *)&found.at[0].any)->sin_port), 7745);
}

static void an_abstract_name_connects_only_while_it_is_bound(void **state UNUSED)
{
	struct omr_socket_address address =
		omr_socket_local_address("@omr-socket-test-%d", getpid());
	int listener = omr_socket_listen(&address, 0), connection;

	assert_true(listener >= 0);
	assert_int_equal(omr_socket_listen(&address, 0), -1);
	connection = omr_socket_connect(&address, 0, 0);
	assert_true(omr_socket_is_same_user(connection));
	omr_close_all((int[]){connection, listener}, 2);
	assert_int_equal(omr_socket_connect(&address, 0, 0), -1);
}

static void descriptors_arrive_only_if_they_were_sent(void **state UNUSED)
{
	int sockets[2], ends[2], got[] = {-1, -1};
	char byte;

	assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets), 0);
	assert_int_equal(pipe(ends), 0);
	assert_false(omr_socket_receive(sockets[1], &byte, 1, got, 2, MSG_DONTWAIT));
	assert_true(omr_socket_send(sockets[0], "a", 1, NULL, 0));
	assert_true(omr_socket_receive(sockets[1], &byte, 1, got, 2, 0));
	assert_int_equal(got[0], -1);

	assert_true(omr_socket_send(sockets[0], "b", 1, ends, 2));
	assert_true(omr_socket_receive(sockets[1], &byte, 1, got, 2, 0));
	assert_int_equal(byte, 'b');
	assert_int_equal(fcntl(got[0], F_GETFD), FD_CLOEXEC);
	assert_int_equal(write(got[1], "c", 1), 1);
	assert_int_equal(read(ends[0], &byte, 1), 1);
	assert_int_equal(byte, 'c');
	omr_close_all((int[]){sockets[0], sockets[1], ends[0], ends[1], got[0], got[1]}, 6);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_number_resolves_with_its_port),
		cmocka_unit_test(an_abstract_name_connects_only_while_it_is_bound),
		cmocka_unit_test(descriptors_arrive_only_if_they_were_sent),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
