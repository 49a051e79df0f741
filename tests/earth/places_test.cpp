// Tables of stations and of picks.
#include "modules/earth/files/settings.hpp"
#include "modules/earth/files/stations.hpp"
#include "modules/earth/files/tables.hpp"
#include "tests/earth/texts.hpp"
#include "tests/support/testing.hpp"

namespace seiche::earth {
namespace {

class Places : public ::testing::Test {
 protected:
  Station station(const std::string& table, double reach = 1500) const {
    return stations(table, {.reach = reach}).at(0);
  }
  std::vector<Station> stations(const std::string& table,
                                const StationOptions& options = {}) const {
    Region region = alps;
    std::vector<Station> found =
        read_stations(scratch.write("stations.csv", table), options, region);
    region.refuse_doubts(width);
    return found;
  }
  Picks picks(const std::string& table, bool in_degrees = true) const {
    return read_picks(scratch.write("picks.csv", table), {.in_degrees = in_degrees});
  }

  testing::ScratchFolder scratch;
  Region alps{
      read_geography(RunFile("origin = {longitude = 7.4, latitude = 46.2}", "run.toml").root())};
  double width = 1e5;
};

TEST_F(Places, EveryHeadingPutsABoreholeSensorAtItsDepth) {
  for (const char* column :
       {"depth\nB,100,200,500", "depth_m\nB,100,200,500", "Depth/m\nB,100,200,500",
        "depth_km\nB,100,200,0.5", "burial (m)\nB,100,200,500", "SensorDepth\nB,100,200,500",
        "z_m\nB,100,200,-500", "elevation_m\nB,100,200,-500", "elev\nB,100,200,-500",
        "altitude\nB,100,200,-500", "Height [km]\nB,100,200,-0.5",
        "station_elevation,depth\nB,100,200,100,600"}) {
    const Station found = station(std::string("name,x,y,") + column);
    EXPECT_EQ(found.code, "B") << column;
    EXPECT_EQ(found.x, 100) << column;
    EXPECT_EQ(found.height - found.burial, -500) << column;
  }
}

TEST_F(Places, AHeightUnderAnUnknownNameIsNotPassedOver) {
  for (const std::string name : {"zpos", "hole_depth", "ground_elevation", "dpeth"}) {
    EXPECT_TRUE(testing::fails_with([&] { station("x,y," + name + "\n1,2,3"); }, {name}));
  }
}

TEST_F(Places, BareCoordinatesBesideKilometresAreJudgedByTheRegion) {
  EXPECT_TRUE(testing::fails_with([&] { station("x,y,depth_km\n100,200,0.5", 3e5); },
                                  {"stations.csv", "x (km)"}));
  EXPECT_EQ(station("lon,lat,depth_km\n1,1,0.5").x, 1);
}

TEST_F(Places, DegreesAreToldFromMetres) {
  const auto in_degrees = [&](const std::string& header) {
    const Station found = station(header + "\n0.01,0\n");
    EXPECT_EQ(found.x, 0.01) << header;
    return found.in_degrees;
  };
  EXPECT_TRUE(in_degrees("lon,lat"));
  EXPECT_TRUE(in_degrees("station_lon_deg,station_lat_deg"));
  EXPECT_TRUE(in_degrees("x (deg),y (deg)"));
  EXPECT_FALSE(in_degrees("longitude (m),latitude (m)"));
  EXPECT_TRUE(testing::fails_with([&] { in_degrees("x,latitude"); }, {"only one is in degrees"}));
  EXPECT_TRUE(testing::fails_with([&] { in_degrees(""); }, {"add a header"}));
}

TEST_F(Places, NetworksListsAgree) {
  for (const char* table :
       {"AB XX 46.5 7.25 800 20\n",
        "#Network|Station|Latitude|Longitude|Elevation|Depth|SiteName|StartTime\n"
        "XX|AB|46.5|7.25|800|20|A barn, Valais|2001-01-01T00:00:00\n",
        "id,name,net,sta,stla,stlo,stel,stdp\n7,A barn,XX,AB,46.5,7.25,800,20\n"}) {
    const Station found = station(table);
    EXPECT_EQ(found.network + "." + found.code, "XX.AB") << table;
    EXPECT_EQ((std::array{found.x, found.y, found.height, found.burial}),
              (std::array{7.25, 46.5, 800.0, 20.0}));
    EXPECT_TRUE(found.in_degrees && found.on_ground) << table;
  }
  EXPECT_FALSE(station("lon,lat,z\n7,46,800\n").on_ground);
}

TEST_F(Places, InventoriesGiveEachSensorOnceWhereItStoodThen) {
  for (const std::string& text : {texts::fdsn_channels, texts::stationxml()}) {
    const std::vector<Station> now = stations(text);
    ASSERT_EQ(now.size(), 3U) << text;
    EXPECT_EQ(now[0].network + now[0].code + now[1].code + now[2].code, "XXAB.00B.10");
    EXPECT_EQ(now[0].x, 7.2);
    EXPECT_EQ((std::array{now[2].x, now[2].y, now[2].height, now[2].burial}),
              (std::array{7.3, 46.3, 700.0, 150.0}));
    EXPECT_TRUE(now[2].in_degrees && now[2].on_ground);
    EXPECT_EQ(stations(text, {.time = DateTime{2005}})[0].x, 7.1);
  }
  EXPECT_TRUE(
      testing::fails_with([&] { stations("<?xml?><seiscomp/>"); }, {"obspy.read_inventory"}));
}

TEST_F(Places, DegreesAreNeverReadAsMetres) {
  for (const char* table :
       {"A 46.25 7.5 800\n", "A 7.5 46.25 800\n", "46.25 7.5 800\n", "name,x,y\nA,7.5,46.25\n"}) {
    const Station found = station(table);
    EXPECT_TRUE(found.in_degrees && found.on_ground) << table;
    EXPECT_EQ((std::array{found.x, found.y}), (std::array{7.5, 46.25})) << table;
  }
  for (const char* table :
       {"A 7 46 0\n", "A 7.5 46.25 0\nB 700 0 0\n", "x_m,y_m\n7.5,46.25\n", "A XX 5.1e6 4e5 0 0\n"})
    EXPECT_FALSE(station(table).in_degrees) << table;
  const auto refused = [&](const char* table, const char* phrase) {
    return testing::fails_with([&] { station(table); }, {"stations.csv:", phrase});
  };
  EXPECT_TRUE(refused("A 39.2759 -121.027 911\n", "look like degrees"));
  alps = {};
  EXPECT_TRUE(refused("A 39.2759 -121.027 911\n", "add [geography]"));
  EXPECT_TRUE(refused("A XX 39.2 -121.1 0 0\n", "need a map projection"));
  width = 400;
  EXPECT_EQ(station("A XX 39.2 -121.1 0 0\n").x, -121.1);
}

TEST_F(Places, SpecfemsCartesianStations) {
  alps = {};
  const auto found = stations("2\nA\tDB\t67000\t20\t0\t5\nB\tDB  100\t\t22732.5 0 0\n");
  ASSERT_EQ(found.size(), 2U);
  EXPECT_EQ((std::array{found[0].x, found[0].y, found[0].burial, found[1].x}),
            (std::array{20.0, 67000.0, 5.0, 22732.5}));
  EXPECT_TRUE(found[0].on_ground && !found[0].in_degrees);
  const Station exact = station("A DB 67000 20 0 -1900\n");
  EXPECT_TRUE(exact.height == -1900 && exact.burial == 0 && !exact.on_ground);
}

TEST(Projections, DegreesAreOnWgs84) {
  // As pyproj puts them, from EPSG:4326.
  const Vec3 tokyo = Projection::from_definition("EPSG:30169")->to_map({139.7, 35.7}, 0, "");
  EXPECT_LT(norm(tokyo - Vec3{-11773, -33631, 0}), 10);
  const Vec3 paris = Projection::from_definition("EPSG:27572")->to_map({2.35, 48.85}, 0, "");
  EXPECT_LT(norm(paris - Vec3{600991, 2427962, 0}), 10);
}

TEST(Projections, OneThatStretchesTheRegionIsRefused) {
  const auto check = [](const char* definition, Vec3 centre, double half_width) {
    return [=] {
      Projection::from_definition(definition)
          ->require_true_scale(Bounds{centre, centre}.widened({half_width, half_width, 0}), "");
    };
  };
  EXPECT_TRUE(
      testing::fails_with(check("EPSG:3857", {1491681, 5213553, 0}, 1e3), {"scale of 1.35"}));
  EXPECT_TRUE(testing::fails_with(check("EPSG:2229", {6.5e6, 1.8e6, 0}, 1e3), {"scale of 3.28"}));
  EXPECT_TRUE(testing::fails_with(check("+proj=eqc +datum=WGS84", {0, 2e6, 0}, 1e3), {"too long"}));
  EXPECT_TRUE(testing::fails_with(check("EPSG:4326", {0, 0, 0}, 1e3), {"must give metres"}));
  // A transverse Mercator's scale is cosh(x / R).
  EXPECT_NO_THROW(check("+proj=tmerc +datum=WGS84", {}, 1.25e6)());
  EXPECT_TRUE(testing::fails_with(check("+proj=tmerc +datum=WGS84", {}, 1.3e6), {"scale of 1.02"}));
  EXPECT_NO_THROW(check("EPSG:32661", {2e6, 2e6, 0}, 1e5)());
}

TEST_F(Places, ASpreadsheetsSummaryRowIsNoStation) {
  const auto count = [&](const std::string& last) {
    const std::string table = "name,x,y,z\nA,100,50,0\nB,200,-30,0\nC,700,0,-10\n" + last;
    return stations(table).size();
  };
  for (const char* row :
       {"Total,1000,20,-10", "Mean,333.3,6.7,-3.3", "AVERAGE,333,7,", "Total,,,3"})
    EXPECT_EQ(count(row), 3U) << row;
  for (const char* row : {"SUM,400,20,0", "MEAN,333,45,0", "D,1000,20,-10"})
    EXPECT_EQ(count(row), 4U) << row;
}

TEST_F(Places, PicksNameTheirEndsAsStationsDo) {
  const Picks found = picks(
      "Event Long,Event Lat,Event Depth/km,event_x_km,sta_lon,sta_lat,station_altitude,"
      "station_burial,time_ms,time_error (s),phase\n7,46,9,3,8,47,800,20,2500,0.25,Sg\n");
  EXPECT_EQ(found.list[0].source, (Position{7, 46, 9000}));
  EXPECT_EQ(found.list[0].receiver, (Position{8, 47, -780}));
  EXPECT_DOUBLE_EQ(found.list[0].time, 2.5);
  EXPECT_EQ(found.list[0].uncertainty, 0.25);
  EXPECT_EQ(found.wave, Wave::s);
}

TEST_F(Places, UnclearHeightsOfPicksAreRefused) {
  const auto refuses = [&](const std::string& rest, const std::string& phrase) {
    return testing::fails_with([&] { picks("src_lon,src_lat,rec_lon,rec_lat,time," + rest); },
                               {"picks.csv", phrase});
  };
  EXPECT_TRUE(refuses("src_depth\n7,46,8,47,9,15\n", "src_depth_km"));
  EXPECT_TRUE(refuses("src_elevation\n7,46,8,47,9,-15\n", "src_elevation_km"));
  EXPECT_TRUE(refuses("src_z_m\n7,46,8,47,9,15\n", "add a column source_depth"));
  EXPECT_TRUE(refuses("src_depth_m,elevation\n7,46,8,47,9,15,800\n", "receiver_elevation"));
  EXPECT_TRUE(refuses("src_depth_m,src_elev_m\n7,46,8,47,9,15,-15\n", "keep one"));
  EXPECT_TRUE(refuses("src_depth_m,err_s\n7,46,8,47,9,15,0.1\n", "meant as uncertainty"));
}

}  // namespace
}  // namespace seiche::earth
