! A loop's iterations are shared among the threads, whatever their number.
program each_iteration_runs_once
  use omp_lib
  implicit none
  integer :: visits(0:1001), thread(0:1001), i, n
  do n = 0, 1000, 125
    visits = 0; thread = 0
    !$omp target parallel do num_threads(3) map(tofrom: visits, thread)
    do i = 1, n
      visits(i) = visits(i) + 1
      thread(i) = omp_get_thread_num()
    end do
    if (any(visits(1:n) /= 1) .or. sum(visits) /= n) error stop 1
    if (n > 0 .and. maxval(thread) /= 2) error stop 2
  end do
end
