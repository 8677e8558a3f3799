! flang: 22
! Each of several teams has several threads, and all add to one sum.
program teams_share_a_reduction
  use omp_lib
  implicit none
  integer :: team(100000), i, step
  integer(8) :: total
  do step = 1, 20
    total = 0
    !$omp target teams distribute parallel do num_teams(5) thread_limit(3) reduction(+: total) &
    !$omp map(from: team)
    do i = 1, 100000
      total = total + i
      team(i) = omp_get_team_num()
    end do
    if (total /= 5000050000_8) error stop 1
    if (minval(team) /= 0 .or. maxval(team) /= 4) error stop 2
  end do
end
