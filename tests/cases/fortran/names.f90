! flang: 22
! expect: abort
! env: LIBOMPTARGET_REMOTE_LOG=waits
! stderr: names.f90:11
! stderr: 'missing'
! The loop waits only because flang 22 maps the private array tofrom.
program names
  real(8) :: u(100), work(4), missing(3)
  u = 1
  !$omp target enter data map(to: u)
  !$omp target teams distribute parallel do private(work)
  do i = 1, 100
    work(1) = u(i); u(i) = 2 * work(1)
  end do
  !$omp target map(present, to: missing)
  missing(1) = 1
  !$omp end target
end
