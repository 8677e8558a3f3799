// Calls a library that the node lacks: on the host, or with -DIN_KERNEL on the device.
int laptop_only_answer(void);

int main(void)
{
	int answer = laptop_only_answer();

#pragma omp target map(tofrom : answer)
	{
#ifdef IN_KERNEL
		answer = laptop_only_answer();
#endif
		answer++;
	}
	return answer != 43;
}
