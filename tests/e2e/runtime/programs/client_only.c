// A library that the program has and the node lacks.
int client_only_answer(void)
{
	return 42;
}
