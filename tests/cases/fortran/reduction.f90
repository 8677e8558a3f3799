! flang: 22
program p
  implicit none
  real(8) :: s, a(1000)
  integer :: i
  s = 0; a = 2
  !$omp target teams distribute parallel do reduction(+: s) map(to: a) map(tofrom: s)
  do i = 1, 1000
    s = s + a(i)
  end do
  if (s /= 2000) error stop 1
end
