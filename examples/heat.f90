! Heat spreads through a square plate whose edges are kept cold. The grid stays on the device, so
! only the end of the run waits for the network. It needs flang 22:
!
!   flang $(omp-remote fflags) -O2 heat.f90 -o heat
!   LIBOMPTARGET_PLUGIN=remote ./heat
program heat
  use omp_lib
  implicit none
  integer, parameter :: n = 512, steps = 500
  real(8), parameter :: pi = acos(-1d0), rate = 0.2d0
  real(8), allocatable :: u(:, :), v(:, :), start(:, :)
  real(8) :: began, decay, error
  integer :: i, j, step

  allocate (u(0:n, 0:n), v(0:n, 0:n), start(0:n, 0:n), source=0d0)
  do concurrent(i=1:n - 1, j=1:n - 1)
    start(i, j) = sin(pi*i/n)*sin(pi*j/n)
  end do
  u = start

  began = omp_get_wtime()
  !$omp target data map(tofrom: u) map(to: v)
  do step = 1, steps, 2
    call diffuse(u, v)
    call diffuse(v, u)
  end do
  !$omp end target data

  ! A sine wave keeps its shape, and shrinks by a known factor at each step.
  decay = (1 - 8*rate*sin(pi/(2*n))**2)**steps
  error = maxval(abs(u - decay*start))
  print '(i0, a, f6.3, a, es8.1)', steps, ' steps took', omp_get_wtime() - began, &
    ' s; the largest error is', error
  if (error > 1d-10) error stop 'the result is wrong'

contains

  subroutine diffuse(from, to)
    real(8), intent(in) :: from(0:n, 0:n)
    real(8), intent(inout) :: to(0:n, 0:n)
    integer :: i, j

    !$omp target teams distribute parallel do private(i)
    do j = 1, n - 1
      do i = 1, n - 1
        to(i, j) = from(i, j) + rate*(from(i - 1, j) + from(i + 1, j) + from(i, j - 1) &
                                      + from(i, j + 1) - 4*from(i, j))
      end do
    end do
  end subroutine
end program
