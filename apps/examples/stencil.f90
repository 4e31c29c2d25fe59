! One kernel for all ranks, from Fortran.
!
!   mpirun -n 4 jitcast-stencil-fortran apps/examples/heat/diffuse.cu
program stencil_example
  use, intrinsic :: iso_fortran_env, only: error_unit
  use mpi_f08
  use jitcast_mpi
  implicit none
  type(jitcast_cache) :: cache
  type(jitcast_request) :: stencil
  type(jitcast_batch) :: batch
  type(jitcast_artifact) :: kernel
  character(4096) :: path = "diffuse.cu"
  integer :: provided, rank, status

  call MPI_Init_thread(MPI_THREAD_FUNNELED, provided)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  if (command_argument_count() > 0) call get_command_argument(1, path)

  call jitcast_mpi_cache_create(MPI_COMM_WORLD, cache, status)
  call check()
  stencil = jitcast_request_from_file(path)
  call stencil%set("arch", "sm_90")
  call stencil%define("CELLS", 64)
  call stencil%define("WEIGHTS", "-2.0, 1.0")
  call stencil%name("diffuse<1>")
  call cache%get_all([stencil], batch, status)  ! A mistake in the lines above shows here too.
  call check()
  call batch%artifact(1, kernel, status)

  ! With a GPU, the load and launch of a jitcast_program would come next.
  if (rank == 0) print "(a)", kernel%lowered_name("diffuse<1>") // " is in " // kernel%fingerprint()

  call kernel%destroy()
  call batch%destroy()
  call stencil%destroy()
  call cache%destroy()
  call MPI_Finalize()

contains

  subroutine check()
    if (status == JITCAST_OK) return
    write (error_unit, "(a)") jitcast_last_error()
    call MPI_Abort(MPI_COMM_WORLD, 1)
  end subroutine

end program
