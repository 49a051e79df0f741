#include "modules/wave/files/output/paraview.hpp"

#include <algorithm>
#include <utility>

namespace seiche::wave {
namespace {

std::string data_item(const std::string& file, const std::string& variable, GlobalIndex rows,
                      int columns, const char* type, int bytes) {
  return formatted(
      R"(<DataItem Format="HDF" NumberType="{}" Precision="{}" Dimensions="{}{}">{}:/{}</DataItem>)",
      type, bytes, rows, columns > 1 ? formatted(" {}", columns) : "", file, variable);
}

}  // namespace

GridWriter FieldSeries::writer_of(GlobalIndex values_per_piece) const {
  std::vector<IndexRange> own;
  own.reserve(pieces_.numbers.size());
  for (const GlobalIndex piece : pieces_.numbers) {
    own.push_back({piece * values_per_piece, (piece + 1) * values_per_piece});
  }
  return {context_.comm(), own, &writer_};
}

void FieldSeries::write_mesh(const std::optional<NcVariable>& points,
                             const std::optional<NcVariable>& cells) const {
  std::vector<double> positions;
  std::vector<GlobalIndex> corners;
  positions.reserve(pieces_.numbers.size() * pieces_.points * 3);
  corners.reserve(pieces_.numbers.size() * pieces_.cells.size());
  for (std::size_t piece = 0; piece < pieces_.numbers.size(); ++piece) {
    for (int point = 0; point < pieces_.points; ++point) {
      const Vec3 position = pieces_.position(piece, point);
      positions.insert(positions.end(), {position[0], position[1], position[2]});
    }
    for (const int point : pieces_.cells) {
      corners.push_back(pieces_.numbers[piece] * pieces_.points + point);
    }
  }
  writer_of(GlobalIndex{3} * pieces_.points).write(points, std::move(positions));
  writer_of(std::ssize(pieces_.cells)).write(cells, std::move(corners));
}

void FieldSeries::write_file(const std::string& name, bool with_mesh,
                             const std::vector<float>* values, Publication when) {
  // The variables are kept from their definition: NetCDF is the other thread's once it has a job.
  std::optional<NcVariable> points;
  std::optional<NcVariable> cells;
  std::vector<std::optional<NcVariable>> variables(values != nullptr ? fields_.size() : 0);
  writer_.wait();
  ResultFile result(context_, name, "Waves: " + name_, [&](const NcFile& file) {
    file.add_dimension("point", pieces_.total * pieces_.points);
    file.add_dimension("cell", pieces_.total * cells_per_piece());
    file.add_dimension("corner", pieces_.corners);
    file.add_dimension("axis", 3);
    if (with_mesh) {
      points = file.add_variable("points", NcType::float64, {"point", "axis"})
                   .skip_fill()
                   .describe("x, y and z", "m");
      cells = file.add_variable("cells", NcType::int64, {"cell", "corner"})
                  .skip_fill()
                  .describe("the points of each cell, from 0", "1");
    } else {
      file.add_variable("time", NcType::float64, {}).describe("time", "s").write(&times_.back());
    }
    for (std::size_t f = 0; f < variables.size(); ++f) {
      std::vector<std::string> dimensions{on_points() ? "point" : "cell", "axis"};
      dimensions.resize(fields_[f].components > 1 ? 2 : 1);
      variables[f] = file.add_variable(fields_[f].name, NcType::float32, dimensions)
                         .skip_fill()
                         .describe(fields_[f].meaning, fields_[f].units);
    }
  });
  if (with_mesh) write_mesh(points, cells);
  const GlobalIndex items = on_points() ? pieces_.points : cells_per_piece();
  std::size_t columns = 0;
  for (const MeshField& field : fields_) columns += field.components;
  for (std::size_t f = 0, offset = 0; f < variables.size(); offset += fields_[f++].components) {
    const int components = fields_[f].components;
    std::vector<float> part(values->size() / columns * components);
    for (std::size_t item = 0; item * columns < values->size(); ++item) {
      std::copy_n(&(*values)[item * columns + offset], components, &part[item * components]);
    }
    writer_of(items * components).write(variables[f], std::move(part));
  }
  std::move(result).publish(writer_, when);
}

std::string FieldSeries::index(const std::string& mesh,
                               const std::vector<std::string>& data_files) const {
  const GlobalIndex points = pieces_.total * pieces_.points;
  const GlobalIndex cells = pieces_.total * cells_per_piece();
  std::string text = R"(<?xml version="1.0"?>
<Xdmf Version="2.0"><Domain><Grid GridType="Collection" CollectionType="Temporal">
)";
  for (std::size_t i = 0; i < data_files.size(); ++i) {
    text += formatted(R"(<Grid Name="{}"><Time Value="{}"/>
  <Topology TopologyType="{}" NumberOfElements="{}">{}</Topology>
  <Geometry GeometryType="XYZ">{}</Geometry>
)",
                      name_, i < times_.size() ? times_[i] : 0,
                      on_points()            ? "Triangle"
                      : pieces_.corners == 4 ? "Tetrahedron"
                                             : "Hexahedron",
                      cells, data_item(mesh, "cells", cells, pieces_.corners, "Int", 8),
                      data_item(mesh, "points", points, 3, "Float", 8));
    for (const MeshField& field : fields_) {
      text += formatted(
          "  <Attribute Name=\"{}\" AttributeType=\"{}\" Center=\"{}\">{}</Attribute>\n",
          field.name, field.components > 1 ? "Vector" : "Scalar", on_points() ? "Node" : "Cell",
          data_item(data_files[i], field.name, on_points() ? points : cells, field.components,
                    "Float", 4));
    }
    text += "</Grid>\n";
  }
  return text + "</Grid></Domain></Xdmf>\n";
}

void FieldSeries::write_index(const std::string& text, Publication when) {
  writer_.start([&output = context_.output(), name = name_ + ".xdmf", text, when] {
    output.write(name, text, when);
  });
}

void FieldSeries::write_index() {
  if (std::exchange(indexed_, times_.size()) == times_.size()) return;
  std::vector<std::string> files(times_.size());
  for (std::size_t i = 0; i < files.size(); ++i) files[i] = data_file(i);
  write_index(index(mesh_file(), files), Publication::at_once);
}

void FieldSeries::append(double time, const std::vector<float>& values) {
  if (times_.empty()) {
    // An earlier run's index must not lead to this run's mesh.
    on_root(context_.comm(),
            [&] { std::filesystem::remove(context_.output().folder() / (name_ + ".xdmf")); });
    write_file(mesh_file(), /*with_mesh=*/true, nullptr, Publication::at_once);
  }
  times_.push_back(time);
  write_file(data_file(times_.size() - 1), /*with_mesh=*/false, &values, Publication::at_once);
  if (times_.size() > indexed_ + indexed_ / 32) write_index();
}

void FieldSeries::write_alone(const std::vector<float>& values) {
  const std::string file = name_ + ".nc";
  write_file(file, /*with_mesh=*/true, &values, Publication::with_the_rest);
  write_index(index(file, {file}), Publication::with_the_rest);
}

}  // namespace seiche::wave
