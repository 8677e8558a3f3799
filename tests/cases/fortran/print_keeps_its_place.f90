! flang: 22
! stdout: kernel 1
! stdout: host 1
! stdout: kernel 2
! stdout: host 2
program print_keeps_its_place
  implicit none
  integer :: i
  do i = 1, 2
    !$omp target map(to: i)
    print '(a, i0)', 'kernel ', i
    !$omp end target
    print '(a, i0)', 'host ', i
    flush (6)
  end do
end
