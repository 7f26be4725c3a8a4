#include "record/mpi/communicators.hpp"

#include <algorithm>
#include <numeric>

#include "record/mpi/handlers.hpp"
#include "record/mpi/requests.hpp"

namespace foresim::record::FORESIM_ABI {
namespace {

constinit HandleTable<MPI_Comm, Communicator> communicators;
constinit Communicator* world_communicator = nullptr;

std::vector<int> world_ranks(MPI_Comm handle, decltype(library.Comm_group) get_group) {
  MPI_Group group{};
  MPI_Group world{};
  get_group(handle, &group);
  library.Comm_group(MPI_COMM_WORLD, &world);
  std::vector<int> ranks = ranks_within(group, world);
  library.Group_free(&group);
  library.Group_free(&world);
  return ranks;
}

std::vector<trace::Dimension> grid_of(MPI_Comm handle) {
  int topology = MPI_UNDEFINED;
  int count = 0;
  library.Topo_test(handle, &topology);
  if (topology == MPI_CART) library.Cartdim_get(handle, &count);
  if (count <= 0) return {};
  std::vector<int> sizes(static_cast<std::size_t>(count));
  std::vector<int> periodic = sizes;
  std::vector<int> coordinates = sizes;
  library.Cart_get(handle, count, sizes.data(), periodic.data(), coordinates.data());
  std::vector<trace::Dimension> grid(sizes.size());
  for (std::size_t place = 0; place < grid.size(); ++place)
    grid[place] = {static_cast<std::uint32_t>(sizes[place]), periodic[place] != 0};
  return grid;
}

Communicator& learn(MpiCall& call, MPI_Comm handle, const Communicator* parent, int tag) {
  int inter = 0;
  library.Comm_test_inter(handle, &inter);
  const std::vector<int> local = world_ranks(handle, library.Comm_group);
  const std::vector<int> remote =
      inter != 0 ? world_ranks(handle, library.Comm_remote_group) : std::vector<int>{};
  Communicator learnt{
      .foreign = std::ranges::count(local, MPI_UNDEFINED) + std::ranges::count(remote, MPI_UNDEFINED) > 0,
      .size = static_cast<int>(local.size()),
      .remote_size = static_cast<int>(remote.size())};
  library.Comm_rank(handle, &learnt.rank);
  if (!learnt.foreign) {
    const bool has_parent = parent != nullptr && !parent->foreign;
    learnt.id =
        call.recorder().define_communicator(has_parent ? &parent->id : nullptr, tag, local, remote,
                                            inter != 0 ? std::vector<trace::Dimension>{} : grid_of(handle));
  }
  return communicators.put(handle, std::move(learnt));
}

Communicator& find_communicator(MpiCall& call, MPI_Comm handle) {
  static auto& invalid = *new Communicator{.foreign = true, .neighbours = Neighbours{}};
  if (world_communicator == nullptr || handle == MPI_COMM_NULL || handle == MPI_Comm{}) return invalid;
  if (Communicator* known = communicators.find(handle)) return *known;
  // MPI_COMM_SELF or a spawned program's parent.
  return learn(call, handle, nullptr, 0);
}

// Only its members take part in making it, so they agree on the new communicator itself.
void found_with_tag(MpiCall& call, int tag) {
  call.enter();
  if (!call.forward()) return;
  const MPI_Comm handle = *call.from_end<MPI_Comm*>(1);  // NOLINT(misc-misplaced-const): may be an int
  if (handle == MPI_COMM_NULL || world_communicator == nullptr) return;
  const Communicator& made = learn(call, handle, nullptr, tag);
  if (made.foreign) return call.mark_unmodelled();
  call.add(collective_on(made.id, Collective::agree));
}

void issue_freeing(MpiCall& call, MPI_Comm handle) {
  call.recorder().forget_repeats();
  communicators.erase_after(handle, [&] { return issue(call); });
  call.recorder().forget_repeats();  // those of its attributes' callbacks
}

Neighbours ask_for_neighbours(MPI_Comm handle, int rank) {
  Neighbours found;
  int topology = MPI_UNDEFINED;
  int count = 0;
  library.Topo_test(handle, &topology);
  if (topology == MPI_CART) {
    library.Cartdim_get(handle, &count);
    for (int dimension = 0; dimension < count; ++dimension) {
      int below = MPI_PROC_NULL;
      int above = MPI_PROC_NULL;
      library.Cart_shift(handle, dimension, 1, &below, &above);
      found.sources.insert(found.sources.end(), {below, above});
    }
    found.destinations = found.sources;
  } else if (topology == MPI_GRAPH) {
    library.Graph_neighbors_count(handle, rank, &count);
    found.sources.resize(static_cast<std::size_t>(count));
    if (count > 0) library.Graph_neighbors(handle, rank, count, found.sources.data());
    found.destinations = found.sources;
  } else if (topology == MPI_DIST_GRAPH) {
    int out = 0;
    int weighted = 0;
    library.Dist_graph_neighbors_count(handle, &count, &out, &weighted);
    // One to spare, because MPI refuses a null array even when it is empty.
    const auto room = static_cast<std::size_t>(std::max(count, out)) + 1;
    std::vector<int> weights(room);
    found = {std::vector<int>(room), std::vector<int>(room)};
    library.Dist_graph_neighbors(handle, count, found.sources.data(), weights.data(), out,
                                 found.destinations.data(), weights.data());
    found.sources.resize(static_cast<std::size_t>(count));
    found.destinations.resize(static_cast<std::size_t>(out));
  }
  return found;
}

}  // namespace

const Communicator& learn_world() {
  world_communicator = new Communicator;
  library.Comm_rank(MPI_COMM_WORLD, &world_communicator->rank);
  library.Comm_size(MPI_COMM_WORLD, &world_communicator->size);
  return *world_communicator;
}

Communicator& communicator_of(MpiCall& call, MPI_Comm handle) {
  if (handle == MPI_COMM_WORLD && world_communicator != nullptr) return *world_communicator;
  Communicator& found = find_communicator(call, handle);
  if (found.foreign) call.mark_unmodelled();
  return found;
}

Communicator copy_of(MpiCall& call, const Communicator& parent) {
  return {
      .id = parent.foreign ? trace::world : call.recorder().define_communicator(&parent.id, 0, {}, {}, {}),
      .foreign = parent.foreign,
      .rank = parent.rank,
      .size = parent.size,
      .remote_size = parent.remote_size};
}

const Neighbours& neighbours_of(Communicator& communicator, MPI_Comm handle) {
  if (!communicator.neighbours) communicator.neighbours = ask_for_neighbours(handle, communicator.rank);
  return *communicator.neighbours;
}

std::vector<int> ranks_within(MPI_Group group, MPI_Group within) {
  int size = 0;
  library.Group_size(group, &size);
  std::vector<int> members(static_cast<std::size_t>(size));
  std::iota(members.begin(), members.end(), 0);
  std::vector<int> ranks(members.size());
  if (size > 0) library.Group_translate_ranks(group, size, members.data(), within, ranks.data());
  return ranks;
}

void handlers::duplicate_communicator(MpiCall& call) {
  const Communicator& parent = communicator_of(call, call.next<MPI_Comm>());
  call.add(collective_on(parent.id, Collective::agree));
  if (issue(call))
    communicators.put(*call.from_end<MPI_Comm*>(call.is(Form::immediate) ? 2 : 1), copy_of(call, parent));
}

void handlers::derive_communicator(MpiCall& call) {
  const Communicator& parent = communicator_of(call, call.next<MPI_Comm>());
  call.add(collective_on(parent.id, Collective::agree));
  if (!issue(call)) return;
  const MPI_Comm handle = *call.from_end<MPI_Comm*>(1);  // NOLINT(misc-misplaced-const): may be an int
  if (handle != MPI_COMM_NULL && world_communicator != nullptr) learn(call, handle, &parent, 0);
}

void handlers::found_communicator(MpiCall& call) { found_with_tag(call, 0); }

void handlers::found_tagged_communicator(MpiCall& call) { found_with_tag(call, call.from_end<int>(2)); }

// Its ranks are not the job's.
void handlers::found_foreign_communicator(MpiCall& call) {
  call.mark_unmodelled();
  if (issue(call))
    communicators.put(*call.from_end<MPI_Comm*>(1), {.foreign = true, .neighbours = Neighbours{}});
}

void handlers::free_communicator(MpiCall& call) {
  const auto* handle = call.next<MPI_Comm*>();
  issue_freeing(call, handle != nullptr ? *handle : MPI_COMM_NULL);
}

void handlers::disconnect_communicator(MpiCall& call) {
  const auto* handle = call.next<MPI_Comm*>();
  if (handle != nullptr) call.add(collective_on(communicator_of(call, *handle).id, Collective::barrier));
  issue_freeing(call, handle != nullptr ? *handle : MPI_COMM_NULL);
}

}  // namespace foresim::record::FORESIM_ABI
