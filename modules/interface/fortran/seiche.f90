! Seiche for a model written in Fortran. See docs/interface.md; the types mirror seiche.h.
module seiche
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: seiche_start, seiche_stop, seiche_message
  public :: seiche_ensemble_filter, seiche_3dvar, seiche_stencil

  integer, parameter, public :: seiche_success = 0, seiche_system_error = 1, &
                                seiche_bad_input = 2, seiche_run_failed = 3

  type, public :: seiche_grid
    real(c_double), allocatable :: x(:), y(:), z(:)
    logical :: sphere = .false.
  end type

  type, bind(c), public :: seiche_observation
    real(c_double) :: x, y, z = 0, value, error
    integer(c_int) :: variable = 1, used = 0
  end type

  type, bind(c) :: c_grid
    integer(c_int) :: sphere = 0, sizes(3) = 0
    type(c_ptr) :: x = c_null_ptr, y = c_null_ptr, z = c_null_ptr
  end type

  type, bind(c) :: c_state
    type(c_ptr) :: values
    integer(c_int) :: first(2), sizes(5)
  end type

  type, bind(c) :: c_filter
    type(c_ptr) :: method
    real(c_double) :: half_width = 0, vertical_half_width = 0, inflation = 1
  end type

  type, bind(c) :: c_covariance
    type(c_ptr) :: sigma
    integer(c_int) :: sizes(2)
    real(c_double) :: length, vertical_length = 0
  end type

  type, bind(c) :: c_field
    type(c_ptr) :: values = c_null_ptr
    integer(c_int) :: sizes(3) = 0
  end type

  interface
    integer(c_int) function c_start(communicator) bind(c, name="seiche_start")
      import
      integer(c_int), value :: communicator
    end function

    integer(c_int) function c_stop() bind(c, name="seiche_stop")
      import
    end function

    type(c_ptr) function c_message() bind(c, name="seiche_message")
      import
    end function

    integer(c_size_t) function c_length(text) bind(c, name="strlen")
      import
      type(c_ptr), value :: text
    end function

    integer(c_int) function c_ensemble_filter(grid, state, observations, count, filter) &
        bind(c, name="seiche_ensemble_filter")
      import
      type(c_grid) :: grid
      type(c_state) :: state
      type(seiche_observation) :: observations(*)
      integer(c_int), value :: count
      type(c_filter) :: filter
    end function

    integer(c_int) function c_3dvar(grid, state, observations, count, covariance) &
        bind(c, name="seiche_3dvar")
      import
      type(c_grid) :: grid
      type(c_state) :: state
      type(seiche_observation) :: observations(*)
      integer(c_int), value :: count
      type(c_covariance) :: covariance
    end function

    integer(c_int) function c_stencil(name, halo, output, inputs, input_count, parameters, &
                                      parameter_count) bind(c, name="seiche_stencil")
      import
      character(kind=c_char) :: name(*)
      integer(c_int), value :: halo, input_count, parameter_count
      type(c_field) :: output, inputs(*)
      real(c_double) :: parameters(*)
    end function
  end interface

contains

  subroutine seiche_start(communicator, status)
    integer, intent(in) :: communicator
    integer, intent(out) :: status
    status = c_start(int(communicator, c_int))
  end subroutine

  subroutine seiche_stop(status)
    integer, intent(out) :: status
    status = c_stop()
  end subroutine

  function seiche_message() result(message)
    character(:), allocatable :: message
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(c_message(), letters, [c_length(c_message())])
    allocate (character(size(letters)) :: message)
    if (size(letters) > 0) message = transfer(letters, message)
  end function

  !> `ensemble` is (i, j, level, variable, member), and `first` its first column in the grid.
  subroutine seiche_ensemble_filter(grid, first, ensemble, observations, method, status, &
                                    half_width, vertical_half_width, inflation)
    type(seiche_grid), intent(in), target :: grid
    integer, intent(in) :: first(2)
    real(c_double), intent(inout), contiguous, target :: ensemble(:, :, :, :, :)
    type(seiche_observation), intent(inout) :: observations(:)
    character(*), intent(in) :: method
    integer, intent(out) :: status
    real(c_double), intent(in), optional :: half_width, vertical_half_width, inflation
    character(len(method) + 1, c_char), target :: terminated
    type(c_filter) :: filter
    type(c_state) :: state

    terminated = trim(method)//c_null_char
    filter%method = c_loc(terminated)
    if (present(half_width)) filter%half_width = half_width
    if (present(vertical_half_width)) filter%vertical_half_width = vertical_half_width
    if (present(inflation)) filter%inflation = inflation
    state = c_state(c_null_ptr, first, shape(ensemble))
    if (all(state%sizes > 0)) state%values = c_loc(ensemble)
    status = c_ensemble_filter(to_c(grid), state, observations, &
                               size(observations, kind=c_int), filter)
  end subroutine

  !> `background` is (i, j, level, variable), and `sigma` is (level, variable).
  subroutine seiche_3dvar(grid, first, background, observations, sigma, length, status, &
                          vertical_length)
    type(seiche_grid), intent(in), target :: grid
    integer, intent(in) :: first(2)
    real(c_double), intent(inout), contiguous, target :: background(:, :, :, :)
    type(seiche_observation), intent(inout) :: observations(:)
    real(c_double), intent(in), contiguous, target :: sigma(:, :)
    real(c_double), intent(in) :: length
    integer, intent(out) :: status
    real(c_double), intent(in), optional :: vertical_length
    type(c_covariance) :: covariance
    type(c_state) :: state

    covariance = c_covariance(c_null_ptr, shape(sigma), length)
    if (size(sigma) > 0) covariance%sigma = c_loc(sigma)
    if (present(vertical_length)) covariance%vertical_length = vertical_length
    state = c_state(c_null_ptr, first, [shape(background), 1])
    if (all(state%sizes > 0)) state%values = c_loc(background)
    status = c_3dvar(to_c(grid), state, observations, size(observations, kind=c_int), covariance)
  end subroutine

  !> The inputs `a` to `e` are in the operator's order. All arrays have one shape, with the halo.
  subroutine seiche_stencil(name, halo, output, status, a, b, c, d, e, parameters)
    character(*), intent(in) :: name
    integer, intent(in) :: halo
    real(c_double), intent(inout), contiguous, target :: output(:, :, :)
    integer, intent(out) :: status
    real(c_double), intent(in), contiguous, target, optional, dimension(:, :, :) :: a, b, c, d, e
    real(c_double), intent(in), optional :: parameters(:)
    real(c_double), allocatable :: numbers(:)
    type(c_field) :: written, inputs(5)

    written = c_field(c_loc(output), shape(output))
    if (present(a)) inputs(1) = c_field(c_loc(a), shape(a))
    if (present(b)) inputs(2) = c_field(c_loc(b), shape(b))
    if (present(c)) inputs(3) = c_field(c_loc(c), shape(c))
    if (present(d)) inputs(4) = c_field(c_loc(d), shape(d))
    if (present(e)) inputs(5) = c_field(c_loc(e), shape(e))
    allocate (numbers(0))
    if (present(parameters)) numbers = parameters
    status = c_stencil(trim(name)//c_null_char, int(halo, c_int), written, inputs, &
                       count([present(a), present(b), present(c), present(d), present(e)], &
                             kind=c_int), numbers, size(numbers, kind=c_int))
  end subroutine

  !> A grid that lacks an axis becomes an empty one, which the library refuses.
  type(c_grid) function to_c(grid)
    type(seiche_grid), intent(in), target :: grid
    to_c = c_grid()
    if (.not. (allocated(grid%x) .and. allocated(grid%y) .and. allocated(grid%z))) return
    to_c%sphere = merge(1, 0, grid%sphere)
    to_c%sizes = [size(grid%x), size(grid%y), size(grid%z)]
    if (any(to_c%sizes == 0)) return
    to_c%x = c_loc(grid%x)
    to_c%y = c_loc(grid%y)
    to_c%z = c_loc(grid%z)
  end function

end module
