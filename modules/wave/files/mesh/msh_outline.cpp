#include "modules/wave/files/mesh/msh_outline.hpp"

namespace seiche::wave {
namespace {

constexpr std::int64_t items_per_piece = 4096;
constexpr std::int64_t max_groups_of_entity = 100;

/// Takes Gmsh's points, lines, triangles and tetrahedra up to degree 4, whose corners come first.
void read_element_type(MshCursor& in, ElementRun& run) {
  constexpr int codes[4][4] = {{15, 15, 15, 15}, {1, 8, 26, 27}, {2, 9, 21, 23}, {4, 11, 29, 30}};
  constexpr int nodes[4][4] = {{1, 1, 1, 1}, {2, 3, 4, 5}, {3, 6, 10, 15}, {4, 10, 20, 35}};
  const int code = in.integer();
  for (int degree = 0; degree < 4; ++degree) {
    for (int dimension = 0; dimension < 4; ++dimension) {
      if (codes[dimension][degree] != code) continue;
      run.dimension = dimension;
      run.nodes = nodes[dimension][degree];
      return;
    }
  }
  in.fail(formatted("elements of Gmsh's type {} are not tetrahedra or their faces", code));
}

class Skimmer {
 public:
  Skimmer(const MshCursor& in, MshGroups groups) : in_(in), groups_(std::move(groups)) {}

  MshOutline skim() {
    bool has_elements = false;
    for (std::string_view word = in_.word(); !word.empty(); word = in_.word()) {
      if (!word.starts_with('$')) continue;
      const std::string end = formatted("$End{}", word.substr(1, 80));
      has_elements = has_elements || word == "$Elements";
      skim_section(word, end);
      in_.expect(end);
    }
    if (!has_elements) in_.fail("the file is cut off before its elements");
    return std::move(outline_);
  }

 private:
  void skim_section(std::string_view name, const std::string& end) {
    if (name == "$Entities") return read_entities();
    if (name == "$Nodes") return in_.has_blocks() ? skim_node_blocks() : skim_node_list();
    if (name == "$Elements") return in_.has_blocks() ? skim_element_blocks() : skim_element_list();
    if (name == "$PartitionedEntities") in_.fail("the mesh must not be partitioned");
    if (name != "$PhysicalNames") return in_.skip_to(end);
    outline_.name_offsets.push_back(in_.offset());
    groups_.read_names(in_);
  }

  void read_entities() {
    in_.begin_data();
    std::array<std::int64_t, 4> counts{};
    for (std::int64_t& count : counts) count = in_.count(in_.long_integer());
    for (int dimension = 0; dimension < 4; ++dimension) {
      for (auto left = counts[dimension]; left > 0; --left) {
        std::vector<int>& groups = entity_groups_[{dimension, in_.integer()}];
        in_.skip_values(dimension == 0 ? 3 : 6, 8);  // its position or bounds
        const std::int64_t count = in_.count(in_.long_integer());
        if (count > max_groups_of_entity) {
          in_.fail(formatted("an entity lies in more than {} groups", max_groups_of_entity));
        }
        groups.resize(count);
        for (int& group : groups) group = in_.group();
        if (dimension == 0) continue;
        in_.skip_values(in_.count(in_.long_integer()), 4);  // its boundary
        if (in_.lists_embedded()) in_.skip_values(2 * in_.count(in_.long_integer()), 4);
      }
    }
  }

  /// The four numbers before the blocks of format 4.1 begin with the count of blocks.
  std::int64_t read_block_count() {
    in_.begin_data();
    const std::int64_t blocks = in_.count(in_.long_integer());
    in_.skip_values(3, 8);
    return blocks;
  }

  void skim_node_list() {
    auto left = in_.count(in_.text_integer());
    for (in_.begin_data(); left > 0; left -= items_per_piece) {
      const std::int64_t count = std::min(left, items_per_piece);
      outline_.nodes.push_back({count, in_.offset()});
      in_.skip_values(count, 4);  // as much as their tags take
      in_.skip_values(3 * count, 8);
    }
  }

  void skim_node_blocks() {
    for (auto blocks = read_block_count(); blocks > 0; --blocks) {
      const int dimension = in_.integer();
      if (dimension < 0 || dimension > 3) in_.fail("expected a dimension from 0 to 3");
      in_.integer();
      const int parameters = in_.integer() != 0 ? dimension : 0;
      const std::size_t first = outline_.nodes.size();
      for (auto left = in_.count(in_.long_integer()); left > 0; left -= items_per_piece) {
        outline_.nodes.push_back({std::min(left, items_per_piece), in_.offset(), 0, parameters});
        in_.skip_values(outline_.nodes.back().count, 8);
      }
      for (NodePiece& piece : std::span(outline_.nodes).subspan(first)) {
        piece.positions_offset = in_.offset();
        in_.skip_values(piece.count * (3 + parameters), 8);
      }
    }
  }

  void skim_element_list() {
    auto left = in_.count(in_.text_integer());
    ElementRun run;
    for (in_.begin_data(); left > 0; left -= outline_.elements.back().count) {
      ElementPiece piece{std::min(left, items_per_piece), in_.offset(), run};
      const std::int64_t skipped = in_.binary() ? 0 : piece.count - 1;
      in_.skip_filled_lines(skipped);
      MshElement last;
      for (auto i = skipped; i < piece.count; ++i) last = read_element(in_, run);
      for (; piece.count < left && repeats(last, in_, run); ++piece.count) read_element(in_, run);
      outline_.elements.push_back(piece);
    }
  }

  static bool repeats(const MshElement& last, MshCursor in, ElementRun run) {
    return read_element(in, run).corners == last.corners;
  }

  void skim_element_blocks() {
    for (auto blocks = read_block_count(); blocks > 0; --blocks) {
      const std::pair<int, int> entity{in_.integer(), in_.integer()};
      ElementRun run;
      read_element_type(in_, run);
      const std::vector<int> groups = groups_to_read(run.dimension, entity_groups_[entity]);
      for (auto left = in_.count(in_.long_integer()); left > 0; left -= items_per_piece) {
        const std::int64_t count = std::min(left, items_per_piece);
        for (const int group : groups) {
          run.group = group;
          outline_.elements.push_back({count, in_.offset(), run});
        }
        in_.skip_values(count * (1 + run.nodes), 8);
      }
    }
  }

  /// A face is read once for each of its groups, and a tetrahedron once.
  std::vector<int> groups_to_read(int dimension, const std::vector<int>& groups) const {
    if (dimension < 3) return dimension == 2 ? groups : std::vector<int>();
    int volume = groups.empty() ? 0 : groups[0];
    for (const int other : groups) volume = groups_.choose_volume(volume, other);
    return {volume};
  }

  MshCursor in_;
  MshGroups groups_;
  std::map<std::pair<int, int>, std::vector<int>> entity_groups_;
  MshOutline outline_;
};

}  // namespace

MshElement read_element(MshCursor& in, ElementRun& run) {
  const bool on_one_line = !in.has_blocks() && !in.binary();
  if (!in.has_blocks() && in.binary()) {
    while (run.left == 0) {
      read_element_type(in, run);
      run.left = static_cast<int>(in.count(in.integer()));
      run.tags = static_cast<int>(in.count(in.integer()));
    }
    --run.left;
  }
  MshElement element{.label = in.tag()};
  if (on_one_line) {
    read_element_type(in, run);
    run.tags = static_cast<int>(in.count(in.integer()));
  }
  element.dimension = run.dimension;
  element.group = run.tags > 0 ? in.group() : run.group;
  if (run.tags > 1) in.skip_values(run.tags - 1, 4);
  const int corners = run.dimension + 1;
  for (int i = 0; i < corners; ++i) element.corners[i] = in.tag();
  if (run.nodes > corners) in.skip_values(run.nodes - corners, in.has_blocks() ? 8 : 4);
  if (MshCursor ahead = in; on_one_line && !trim(ahead.rest_of_line()).empty()) {
    in.fail("the line is too long for its element");
  }
  return element;
}

void MshGroups::read_names(MshCursor& in) {
  for (auto left = in.count(in.text_integer()); left > 0; --left) {
    const auto dimension = in.text_integer();
    const auto tag = static_cast<int>(in.text_integer());
    std::string_view name = trim(in.rest_of_line());
    if (name.size() >= 2 && name.front() == '"') name = name.substr(1, name.size() - 2);
    if (dimension >= 2) (dimension == 2 ? surfaces : volumes)[tag] = name;
  }
}

int MshGroups::choose_volume(int first, int second) const {
  if (first == second || !names_group(wanted, second, volumes)) return first;
  if (!names_group(wanted, first, volumes)) return second;
  throw InputError("{}: the volumes {} and {} share elements; give a material to only one", file,
                   describe_groups({first}, volumes), describe_groups({second}, volumes));
}

MshOutline outline_msh(MshCursor in, MshGroups groups) {
  return Skimmer(in, std::move(groups)).skim();
}

}  // namespace seiche::wave
