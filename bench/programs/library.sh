#!/bin/sh
# library.sh KERNELS VARIABLES: writes the source of a library with that many of each. Its run()
# launches every kernel.
set -eu

echo '#include <assert.h>'
echo '#pragma omp begin declare target'
seq -f 'int variable%.0f = 1;' "$2"
echo '#pragma omp end declare target'
for number in $(seq "$1"); do
	cat <<-END
		static void launch$number(int *sum)
		{
		#pragma omp target map(alloc : sum[0 : 1])
			*sum += variable$2;
		}
	END
done
cat <<-END
	void run(void)
	{
		int sum = 0;
	#pragma omp target enter data map(to : sum)
	$(seq -f 'launch%.0f(&sum);' "$1")
	#pragma omp target exit data map(from : sum)
		assert(sum == $1);
	}
END
