! flang: 22
program p
  implicit none
  type grid
    integer :: n
    real(8), allocatable :: u(:), v(:)
    real(8) :: dx
  end type
  type(grid) :: g
  integer :: i
  g%n = 100; g%dx = 2; allocate(g%u(100), g%v(100)); g%u = 1; g%v = 0
  !$omp target teams distribute parallel do map(to: g%u, g%dx) map(from: g%v)
  do i = 1, 100
    g%v(i) = g%u(i) * g%dx
  end do
  if (sum(g%v) /= 200) error stop 1
end
