#include "tests/wave/fixtures.hpp"

#include <numeric>
#include <random>

#include "modules/earth/moment_tensor.hpp"
#include "modules/wave/kernels/bernstein.hpp"
#include "modules/wave/method/basis.hpp"
#include "modules/wave/method/energy_log.hpp"

namespace seiche::wave::fixtures {
namespace {

struct SampledBasis : QuadraturePoint {
  std::vector<double> basis;
};

std::vector<SampledBasis> quadrature(int degree) {
  std::vector<SampledBasis> points;
  for (const QuadraturePoint& point : tetrahedron_rule(7))
    points.push_back({point, basis_values(degree, point.at)});
  return points;
}

void write_all(const Domain& domain, Stepper& stepper,
               const std::function<void(const Cell&, double*)>& fill) {
  std::vector<std::size_t> cells(domain.cells.size());
  std::iota(cells.begin(), cells.end(), 0);
  std::vector<double> records(cells.size() * stepper.record_size());
  for (const std::size_t c : cells) fill(domain.cells[c], &records[c * stepper.record_size()]);
  stepper.write_cells(cells, records);
}

}  // namespace

std::vector<double> even_planes(int bricks, double length) {
  std::vector<double> planes(bricks + 1);
  for (int i = 0; i <= bricks; ++i) planes[i] = length * i / bricks;
  return planes;
}

Domain make_test_domain(const MeshRecipe& recipe, const Scheme& scheme, const Communicator& comm,
                        Partitioner partitioner) {
  RawMesh mesh = make_box_mesh(comm, recipe.box);
  for (Cell& cell : mesh.cells) {
    cell.material = recipe.material(cell);
    for (Vec3& corner : cell.shape.corners) corner = recipe.warp(corner);
  }
  for (TaggedFace& face : mesh.faces) {
    for (Vec3& corner : face.corners) corner = recipe.warp(corner);
  }
  connect(comm, mesh, recipe.boundaries);
  Domain domain = make_domain(comm, std::move(mesh.cells), scheme);
  distribute(domain, partitioner);
  return domain;
}

MeshRecipe rough_cube(int bricks, unsigned seed, double contrast) {
  const std::vector<double> planes = even_planes(bricks);
  const auto material = [=](const Cell& cell) {
    std::mt19937 random(seed + 1000 * cell.id);
    const auto draw = [&] { return std::uniform_real_distribution(0.0, 1.0)(random); };
    const double vp = std::pow(contrast, draw());
    const double vs = draw() < 1.0 / 6 ? 0 : vp * (0.1 + 0.7 * draw());
    return Material{vp, vs, std::pow(contrast, draw())};
  };
  const auto shake = [=](Vec3 node) {
    std::mt19937 random(seed + std::lround(bricks * dot(node, {1e2, 1e4, 1e6})));
    for (int axis = 0; axis < 3; ++axis) {
      const double shift = random() % 2 == 0 ? 0.16 : -0.16;
      if (node[axis] > 0 && node[axis] < 1) node[axis] += shift / bricks;
    }
    return node;
  };
  return {{{planes, planes, planes}}, all_free, material, shake};
}

void set_fields(const Domain& domain, Stepper& stepper, const FieldFormula& formula) {
  const int degree = domain.scheme.order - 1;
  const MassMatrix mass(degree);
  const std::vector<SampledBasis> points = quadrature(degree);
  write_all(domain, stepper, [&](const Cell& cell, double* record) {
    std::vector<Fields> means(cell_size(degree));
    for (const SampledBasis& point : points) {
      const Fields fields = formula(cell.shape.point(point.at));
      for (std::size_t i = 0; i < means.size(); ++i) {
        for (int c = 0; c < field_count; ++c)
          means[i][c] += point.weight * point.basis[i] * fields[c];
      }
    }
    for (int c = 0; c < field_count; ++c) {
      std::vector<double> column(means.size());
      for (std::size_t i = 0; i < means.size(); ++i) column[i] = means[i][c];
      column = mass.solve(column);
      for (std::size_t i = 0; i < means.size(); ++i) record[field_count * i + c] = column[i];
    }
  });
}

void set_noise(const Domain& domain, Stepper& stepper) {
  write_all(domain, stepper, [&](const Cell& cell, double* record) {
    std::mt19937 random(cell.id);
    const auto draw = [&] { return std::uniform_real_distribution(-1.0, 1.0)(random); };
    for (int i = 0; i < cell_size(domain.scheme.order - 1); ++i, record += field_count) {
      const double pressure = draw() * std::sqrt(cell.moduli.bulk());
      for (int c = 0; c < 3; ++c) {
        record[sxx + c] = draw() * std::sqrt(cell.moduli.mu) - pressure;
        record[sxy + c] = draw() * std::sqrt(cell.moduli.mu);
        record[vx + c] = draw() / std::sqrt(cell.moduli.density);
      }
    }
  });
}

std::vector<double> all_records(const Domain& domain, Stepper& stepper) {
  std::vector<double> records(domain.cells.size() * stepper.record_size());
  stepper.read_cells({0, std::ssize(domain.cells)}, records.data());
  return records;
}

double velocity_error(const Domain& domain, Stepper& stepper, const FieldFormula& formula) {
  const std::vector<double> records = all_records(domain, stepper);
  const std::vector<SampledBasis> points = quadrature(domain.scheme.order - 1);
  double error = 0;
  double size = 0;
  for (std::size_t c = 0; c < domain.cells.size(); ++c) {
    const double* const record = &records[c * stepper.record_size()];
    const double volume = domain.cells[c].shape.volume();
    for (const SampledBasis& point : points) {
      const Fields exact = formula(domain.cells[c].shape.point(point.at));
      for (const int field : {vx, vy, vz}) {
        double gap = exact[field];
        for (std::size_t i = 0; i < point.basis.size(); ++i)
          gap -= point.basis[i] * record[field_count * i + field];
        error += volume * point.weight * gap * gap;
        size += volume * point.weight * exact[field] * exact[field];
      }
    }
  }
  return std::sqrt(error / size);
}

double energy_of(const Domain& domain, Stepper& stepper) {
  const Energy total = total_energy(domain.comm, stepper.energies());
  return total.kinetic + total.strain;
}

double advance_past(const Domain& domain, Stepper& stepper, double time) {
  const double round = domain.clock.tick * static_cast<double>(domain.clock.ticks_per_round());
  while (static_cast<double>(stepper.rounds()) * round < time) stepper.advance();
  return static_cast<double>(stepper.rounds()) * round;
}

Fields plane_wave(const Moduli& moduli, double speed, Vec3 n, Vec3 v) {
  const earth::Tensor stress =
      earth::moment_of_potency(earth::symmetric_product(n, v, -0.5 / speed), moduli);
  return {stress[0], stress[1], stress[2], stress[3], stress[4], stress[5], v.x, v.y, v.z};
}

Fields operator+(Fields a, const Fields& b) {
  for (int c = 0; c < field_count; ++c) a[c] += b[c];
  return a;
}

}  // namespace seiche::wave::fixtures
