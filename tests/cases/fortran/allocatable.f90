! flang: 22
program p
  implicit none
  real(8), allocatable :: a(:,:)
  integer :: i, j
  allocate(a(0:9, 20)); a = 1
  !$omp target teams distribute parallel do collapse(2) map(tofrom: a)
  do j = 1, 20
    do i = 0, 9
      a(i,j) = a(i,j) + 1
    end do
  end do
  if (sum(a) /= 400) error stop 1
  deallocate(a)
end
