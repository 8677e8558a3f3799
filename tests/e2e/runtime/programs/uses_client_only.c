// Calls a library that the node lacks: on the host, or with -DIN_KERNEL on the device.
int client_only_answer(void);

int main(void)
{
	int answer = client_only_answer();

#pragma omp target map(tofrom : answer)
	{
#ifdef IN_KERNEL
		answer = client_only_answer();
#endif
		answer++;
	}
	return answer != 43;
}
