! flang maps each private array tofrom, and does not name it.
program private_arrays
  implicit none
  real(8) :: u(100), left(4), right(4)
  integer :: step, i

  u = 0
  !$omp target data map(tofrom: u)
  do step = 1, 20
    !$omp target teams distribute parallel do &
    !$omp& private(left, right)
    do i = 1, 100
      left = i
      right = step
      u(i) = u(i) + left(2) * right(3)
    end do
  end do
  !$omp end target data
end program
