! flang: 22
module m
contains
  subroutine axpy(a, x, y)
    real(8) :: a, x(:), y(:)
    integer :: i
    !$omp target teams distribute parallel do
    do i = 1, size(x)
      y(i) = y(i) + a * x(i)
    end do
  end
end
program p
  use m
  implicit none
  real(8), allocatable :: x(:), y(:), z(:)
  integer :: s
  allocate(x(100), y(100), z(50)); x = 1; y = 0; z = 0
  !$omp target data map(to: x) map(tofrom: y, z)
  do s = 1, 3
    call axpy(2d0, x, y)
    call axpy(1d0, x(1:50), z)
  end do
  !$omp end target data
  if (sum(y) /= 600 .or. sum(z) /= 150) error stop 1
end
