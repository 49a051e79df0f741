#include "modules/earth/files/models.hpp"

#include "modules/earth/files/tables.hpp"
#include "tests/earth/samples.hpp"
#include "tests/earth/texts.hpp"

namespace seiche::earth {
namespace {

TEST_F(SeismicSamples, AsagiGridHonoursItsUnevenAxis) {
  MaterialFile source{.file = sample("3dvel_Sulawesi_BMKG.nc")};
  const auto at = [&](Vec3 point) {
    return sample_material_grid(Communicator::self(), source, {point, point}, {})[0];
  };
  const Moduli moduli = at({378029.3, 16586.5, -30000}).moduli();
  EXPECT_NEAR(moduli.density, 3370.564, 0.01);
  EXPECT_NEAR(moduli.mu, 5.417197e10, 1e5);
  EXPECT_NEAR(moduli.lambda, 1.083439e11, 1e6);
  EXPECT_TRUE(testing::fails_with(
      [&] {
        at({0, 0, -50000});
      },
      {"z = -50000", "2 in all", "outside = \"nearest\""}));
  source.extend = true;
  EXPECT_EQ(at({0, 0, -50000}), at({0, 0, -40000}));
}

class DepthTable : public ::testing::Test {
 protected:
  Material sampled(const std::string& table, double z, MaterialFile source = {}) const {
    source.file = scratch.write("model.csv", table);
    return sample_depth_table(Communicator::self(), source, {{0, 0, z}})[0];
  }
  auto refuses(const std::string& table, const std::string& phrase, double z = -3000) const {
    return testing::fails_with([&] { sampled(table, z); }, {"model.csv", phrase});
  }

  testing::ScratchFolder scratch;
};

TEST_F(DepthTable, InterpolatesOrLayers) {
  const std::string rows =
      ",vp (km/s),vs (km/s),rho (g/cm3)\n0,4,2,2.6\n1,5,2,2.6\n1,6,3,2.7\n9,7,3,2.7\n";
  EXPECT_NEAR(sampled("depth (km)" + rows, -250).vp, 4250, 1e-9);
  EXPECT_NEAR(sampled("depth (km)" + rows, -1000).vp, 6000, 1e-9);
  EXPECT_NEAR(sampled("depth (km)" + rows, -3000).vp, 6250, 1e-9);
  EXPECT_NEAR(sampled("top depth (km)" + rows, -3000).vp, 6000, 1e-9);
  EXPECT_NEAR(sampled("top depth (km)" + rows, -30000).vp, 7000, 1e-9);
  EXPECT_TRUE(refuses("depth (km)" + rows, "outside the depths 0 to 9000", -30000));
  EXPECT_TRUE(refuses("top depth" + rows, "top_depth_m or top_depth_km"));
}

TEST_F(DepthTable, EveryFormGivesTheSameLayers) {
  for (const char* table : {
           "top_depth,vp,vs,density\n0,4000,2000,2500\n2000,6000,3000,2750\n",
           "top_depth_km,vp_km_s,vs_km_s,density_g_cm3\n0,4,2,2.5\n2,6,3,2.75\n",
           "Top Depth Km,Vp Km S,Vs Km S,Density G Cm3\n0,4,2,2.5\n2,6,3,2.75\n",
           "top (km),vp (km/s),vs,density\n0,4,2,2.5\n2,6,3,2.75\n",
           "top (km),vp (km/s),vs,density\n0,4,2000,2500\n2,6,3000,2750\n",
           "top_depth,vp (m/s),vs (m/s),rho (g/cm3)\n0,4000,2000,2.5\n2000,6000,3000,2.75\n",
           "Top/km;Bottom/km;Vp;Vp/Vs;Rho\n0;2;4;2;2,5\n2;;6;2;2,75\n",
           "top_m,thickness_m,vp,vs,vp/vs,rho\n0,2e3,4e3,2e3,2,2500\n2e3,0,6e3,3e3,2,2750\n",
           "bottom_depth_km,velocity_km_s,vs_km_s,rho\n2,4,2,2.5\n2.5,6,3,2.75\n",
           "MODEL.01\nH(KM) VP(KM/S) VS(KM/S) RHO(GM/CC) QP QS\n2 4 2 2.5 0 0\n0 6 3 2.75 0 0\n",
           "depth_km vp vs rho\n0 4 2 2.5\n2 4 2 2.5\n2 9 5 3\n2 6 3 2.75\n9 6 3 2.75\n",
       }) {
    for (const auto& [z, right] :
         {std::pair{-1999, Material{4000, 2000, 2500}}, {-3000, Material{6000, 3000, 2750}}}) {
      const Material found = sampled(table, z);
      EXPECT_NEAR(found.vp, right.vp, 1e-9) << table;
      EXPECT_NEAR(found.vs, right.vs, 1e-9) << table;
      EXPECT_NEAR(found.density, right.density, 1e-9) << table;
      EXPECT_FALSE(found.attenuates()) << table;
    }
  }
}

TEST_F(DepthTable, TheRunFileGivesWhatItLacks) {
  const std::string table = "depth_km,velocity_km_s,qp\n0,1.5,50\n4,1.7,150\n";
  const MaterialFile water{.defaults = {Material::unknown, 0, 1000, 7, 9}};
  EXPECT_EQ(sampled(table, -2000, water), (Material{1600, 0, 1000, 100, 9}));
  EXPECT_TRUE(refuses(table, "has no vs"));
  EXPECT_TRUE(testing::fails_with([&] { sampled("top,vp,vs\n0,5e3,3e3\n", -1, water); },
                                  {"remove the vs beside"}));
}

TEST_F(DepthTable, WhatIsUnclearIsRefused) {
  EXPECT_TRUE(refuses("top,vp,vs,rho\n0,6000,3.4,2700\n", "'vs (km/s)'"));
  EXPECT_TRUE(refuses("top,vp,vs,rho\n0,6000,3400,2.7\n", "'rho (g/cm3)'"));
  EXPECT_TRUE(refuses("top,vp,vs,rho (g/cm3)\n0,5,3,2.5\n900,6,3,2.7\n", "top_m or top_km"));
  EXPECT_TRUE(refuses("top,vp,vs,rho\n0,5e3,3e3,2500\n20,6e3,3e3,2700\n", "top_m or top_km"));
  EXPECT_TRUE(refuses("depth,thickness,vp,vs,rho\n0,5e3,5e3,3e3,2500\n", "top or its bottom"));
  EXPECT_TRUE(refuses("top,vp,vs,rho\n0,5e3,3e3,2500\n-2e3,6e3,3e3,2700\n", ":3: the depth"));
}

TEST_F(DepthTable, TaupsModelsAreInKilometres) {
  const DepthModel named =
      read_depth_model(scratch.write("a.nd", texts::named_discontinuities), {});
  EXPECT_EQ(named.at(15e3), (Material{5500, 3250, 2600, 400, 200}));
  EXPECT_EQ(named.at(30e3), (Material{8000, 4500, 3300, 900, 450}));
  const auto path = scratch.write("a.TVEL", "1066 - P\n1066 - S\n0 5 3 2.5\n30 6 3.5 2.7\n");
  EXPECT_EQ(sample_depth_table(Communicator::self(), {path}, {{0, 0, -15e3}})[0],
            (Material{5500, 3250, 2600}));
  EXPECT_TRUE(testing::fails_with(
      [&] { read_depth_model(scratch.write("b.nd", "0 5000 3000\n"), {}); }, {"b.nd:1", "km/s"}));
}

TEST_F(DepthTable, BulkAndShearQGiveQp) {
  const std::string table =
      "top,vp,vs,rho,Q_kappa,Q_mu\n0,1500,0,1000,57823,0\n2000,5500,3180,2400,9999,100\n";
  EXPECT_NEAR(sampled(table, -3000).qp, 221.6, 0.05);
  EXPECT_EQ(sampled(table, -1000).qp, 57823);
  EXPECT_NEAR(
      sampled("top,vp,vs,rho,qmu\n0,5500,3180,2400,100\n", -1, {.relations = {.qkappa = 9999}}).qp,
      221.6, 0.05);
}

TEST_F(DepthTable, RelationsGiveWhatItLacks) {
  const auto from = [&](const char* column, double speed, const Relations& relations) {
    return sampled(formatted("top,{}\n0,{}\n", column, speed), -1, {.relations = relations});
  };
  const Relations brocher{.brocher_vp = true, .brocher_density = true};
  EXPECT_NEAR(from("vs", 3500, brocher).vp, 5957, 0.5);
  EXPECT_NEAR(from("vs", 3500, brocher).density, 2707, 0.5);
  EXPECT_NEAR(from("vs", 6000, brocher).vp / 6000, 1.757, 1e-3);
  EXPECT_NEAR(from("vp", 6000, {.brocher_vs = true, .brocher_density = true}).vs, 3549, 0.5);
  EXPECT_EQ(from("vs", 2000, {.brocher_density = true, .vp_over_vs = 1.75}).vp, 3500);
  EXPECT_TRUE(testing::fails_with([&] { from("vs", 2000, {}); }, {"vp = \"brocher\""}));
}

TEST(Relations, TheFloorRaisesRockButNotWater) {
  const auto floored = [](const Material& given) {
    return completed(given, given, {.min_vs = 500});
  };
  EXPECT_EQ(floored({1500, 150, 1800}), (Material{1500, 500, 1800}));
  EXPECT_EQ(floored({350, 200, 1800}), (Material{875, 500, 1800}));
  EXPECT_EQ(floored({1500, 0, 1000}), (Material{1500, 0, 1000}));
  EXPECT_EQ(floored({1500, 600, 1800}), (Material{1500, 600, 1800}));
}

TEST_F(DepthTable, RaysPassOverDensityAndQ) {
  const auto path = scratch.write("model.csv", "depth,vs,density,qs\n0,3000,?,NA\n");
  const Material material = read_depth_model(path, {.speeds_only = true}).at(5);
  EXPECT_EQ(material.vs, 3000);
  EXPECT_TRUE(std::isnan(material.vp));
}

}  // namespace
}  // namespace seiche::earth
