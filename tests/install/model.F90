! model.c in Fortran, except that it leaves MPI_Init and MPI_Finalize to Cairn.
program model
  use cairn
  use mpi
  implicit none
  type(cairn_io) :: io
  type(cairn_state) :: state
  integer, target :: rank(1)
  integer :: comm, ranks, error

  call cairn_init(MPI_COMM_WORLD, io=io, model=comm)
  call MPI_Comm_rank(comm, rank(1), error)
  call MPI_Comm_size(comm, ranks, error)
  call cairn_add_state(io, "model", state)
  call cairn_add_dim(state, "x", ranks, start=rank(1) + 1, count=1)
  call cairn_add_field(state, "rank", "x", rank)
  call cairn_checkpoint(io, cairn_clock(step=1))
  call cairn_finalize(io)
end program
