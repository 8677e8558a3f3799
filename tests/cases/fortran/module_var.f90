! flang: 22
module m
  real(8) :: c = 3
  real(8) :: tab(10)
  !$omp declare target(c, tab)
contains
  real(8) function f(i)
    !$omp declare target
    integer, intent(in) :: i
    f = c * tab(i)
  end
end
program p
  use m
  implicit none
  real(8) :: r(10)
  integer :: i
  tab = 2; c = 5
  !$omp target update to(c, tab)
  !$omp target teams distribute parallel do map(from: r)
  do i = 1, 10
    r(i) = f(i)
  end do
  if (sum(r) /= 100) error stop 1
end
