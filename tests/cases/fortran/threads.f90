! flang: 22
! A parallel loop has more than one thread. It needs two cores.
program threads
  use omp_lib
  implicit none
  integer :: team(10000), thread(10000), i
  !$omp target teams distribute parallel do map(from: team, thread)
  do i = 1, 10000
    team(i) = omp_get_team_num()
    thread(i) = omp_get_thread_num()
  end do
  if (maxval(team) + maxval(thread) == 0) error stop 1
end
