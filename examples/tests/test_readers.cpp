#include <gtest/gtest.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "Atoms.hpp"
#include "MatrixMarket.hpp"

namespace {

using namespace Examples;

std::string replaced(std::string text, std::string const& from, std::string const& to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::map<std::string, std::string> as_people_save(std::string const& clean) {
  auto upper = clean;
  for (char& c : upper) c = static_cast<char>(std::toupper(c));
  return {{"clean", clean},
          {"CRLF", replaced(clean, "\n", "\r\n")},
          {"CR", replaced(clean, "\n", "\r")},
          {"byte-order mark", "\xEF\xBB\xBF" + clean},
          {"a tab for each space", replaced(clean, " ", "\t")},
          {"a tab for two spaces", replaced(clean, "  ", "\t")},
          {"blank lines", "\n" + replaced(clean, "\n", "\n \t\n\n")},
          {"trailing blanks", replaced(clean, "\n", " \t\n")},
          {"indented", replaced(clean, "\n", "\n  ")},
          {"upper case", upper},
          {"lower case", lower_case(clean)},
          {"no final newline", clean.substr(0, clean.size() - 1)},
          {"D exponents", replaced(replaced(clean, "e+", "D+"), "e-", "d-")}};
}

// Each case is a text and the start of the message, after the file's name, that refuses it.
template <class Parse>
void expect_refusals(Parse parse, std::vector<std::pair<std::string, std::string>> const& cases) {
  for (auto const& [text, cause] : cases) {
    std::string message = "no error";
    try {
      parse(text, "f");
    } catch (InputError const& error) {
      message = error.what();
    }
    EXPECT_EQ(message.substr(0, cause.size() + 3), "f: " + cause) << message << " for\n" << text;
  }
}

// A cut inside the last number goes unnoticed in any of these formats, so the sample's is one
// digit.
template <class Parse>
void expect_every_cut_refused(Parse parse, std::string const& text) {
  for (std::size_t size = 0; size + 1 < text.size(); ++size) {
    EXPECT_THROW(parse(text.substr(0, size), "f"), InputError) << text.substr(0, size);
  }
}

std::string entries_of(std::string const& text) {
  auto const a = parse_matrix_market(text, "f");
  auto listing = join(a.num_rows, 'x', a.num_columns);
  for (int row = 0; row < a.num_rows; ++row) {
    for (auto k = a.row_map[row]; k < a.row_map[row + 1]; ++k) {
      listing += join(' ', row, ',', a.columns[k], '=', a.values[k]);
    }
  }
  return listing;
}

std::string const banner = "%%MatrixMarket matrix ";
std::string const general = banner + "coordinate real general\n";
std::string const matrix =
    general + "% note\n2 3 4\n2 3 -2.5e+01\n1 2 0\n% more\n2 1 .5e-1\n2 3 +5\n";

TEST(MatrixMarket, SortsSumsDuplicatesAndKeepsZerosHoweverSaved) {
  for (auto const& [form, text] : as_people_save(matrix)) {
    EXPECT_EQ(entries_of(text), "2x3 0,1=0 1,0=0.05 1,2=-20") << form;
  }
}

TEST(MatrixMarket, SumsDuplicatesThatCancelInAnyOrder) {
  std::vector<double> values{-1e40, -1e20, 1, 1e20, 1e40};
  do {
    auto text = join(general, "1 1 ", values.size());
    for (double const value : values) text += join("\n1 1 ", value);
    EXPECT_EQ(entries_of(text), "1x1 0,0=1") << text;
  } while (std::next_permutation(values.begin(), values.end()));
}

TEST(MatrixMarket, MirrorsSymmetries) {
  EXPECT_EQ(entries_of(banner + "coordinate pattern symmetric\n2 2 2\n1 1\n2 1"),
            "2x2 0,0=1 0,1=1 1,0=1");
  EXPECT_EQ(entries_of(banner + "coordinate integer skew-symmetric\n2 2 1\n2 1 3"),
            "2x2 0,1=-3 1,0=3");
}

TEST(MatrixMarket, TakesEachEntryFromEitherTriangle) {
  auto const head = banner + "coordinate real symmetric\n3 3 2\n";
  EXPECT_EQ(entries_of(head + "1 2 4\n2 3 5"), "3x3 0,1=4 1,0=4 1,2=5 2,1=5");
  EXPECT_EQ(entries_of(head + "1 2 4\n3 2 5"), "3x3 0,1=4 1,0=4 1,2=5 2,1=5");
  EXPECT_EQ(entries_of(head + "2 1 4\n2 1 5"), "3x3 0,1=9 1,0=9");
  EXPECT_EQ(entries_of(head + "1 2 4\n1 2 5"), "3x3 0,1=9 1,0=9");
  EXPECT_EQ(entries_of(head + "2 2 4\n2 2 5"), "3x3 1,1=9");
}

TEST(MatrixMarket, NamesAnEntryListedInBothTriangles) {
  auto const head = banner + "coordinate ";
  std::string const lower_first = "line 5: entry (1, 3) mirrors entry (3, 1) of line 3";
  expect_refusals(
      parse_matrix_market,
      {{head + "real symmetric\n3 3 3\n3 1 4\n2 1 1\n1 3 4", lower_first},
       {head + "real hermitian\n3 3 3\n3 1 4\n2 1 1\n1 3 4", lower_first},
       {head + "integer skew-symmetric\n3 3 3\n3 1 4\n2 1 1\n1 3 -4", lower_first},
       {head + "pattern symmetric\n3 3 3\n3 1\n2 1\n1 3", lower_first},
       {head + "real symmetric\n3 3 3\n1 3 4\n1 3 1\n3 1 5",
        "line 5: entry (3, 1) mirrors entry (1, 3) of line 4"},
       {banner + "array real symmetric\n2 2\n1\n2\n2\n3",
        "line 6: more entries than the 3 that line 2 announces; an array with a symmetry"}});
}

TEST(MatrixMarket, ReadsEachSpellingOfTheBanner) {
  for (std::string const line : {"%MatrixMarket matrix coordinate real symmetric",
                                 "%% MatrixMarket matrix coordinate real symmetric",
                                 "%%MatrixMarket matrix coordinate real hermitian",
                                 "%%MatrixMarket matrix coordinate pattern Hermitian",
                                 "%%MatrixMarket matrix coordinate unsigned-integer symmetric"}) {
    auto const* const value = line.find("pattern") == std::string::npos ? " 1" : "";
    EXPECT_EQ(entries_of(line + "\n2 2 1\n2 1" + value), "2x2 0,1=1 1,0=1") << line;
  }
  EXPECT_EQ(entries_of(banner + "array real hermitian\n2 2\n1\n2\n3"),
            "2x2 0,0=1 0,1=2 1,0=2 1,1=3");
}

TEST(MatrixMarket, ReadsArraysByColumn) {
  EXPECT_EQ(entries_of(banner + "array real general\n1 2\n1\n2"), "1x2 0,0=1 0,1=2");
  EXPECT_EQ(entries_of(banner + "array real general\n2 2\n1\n2\n3\n0"),
            "2x2 0,0=1 0,1=3 1,0=2 1,1=0");
  EXPECT_EQ(entries_of(banner + "array real symmetric\n2 2\n1\n2\n3"),
            "2x2 0,0=1 0,1=2 1,0=2 1,1=3");
  EXPECT_EQ(entries_of(banner + "array real skew-symmetric\n3 3\n1\n2\n3"),
            "3x3 0,1=-1 0,2=-2 1,0=1 1,2=-3 2,0=2 2,1=3");
  EXPECT_EQ(entries_of(banner + "array real skew-symmetric\n0 0"), "0x0");
}

TEST(MatrixMarket, RefusesBadHeaders) {
  expect_refusals(
      parse_matrix_market,
      {{"", "line 1: the file is empty"},
       {"2 2 0\n", "line 1: expected the banner"},
       {banner + "coordinate complex general\n", "line 1: unsupported field 'complex'"},
       {banner + "coordinate complex hermitian\n", "line 1: unsupported field 'complex'"},
       {banner + "array pattern general\n", "line 1: a pattern has no values"},
       {banner + "coordinate real symmetric\n2 3 0", "line 2: the banner says symmetric"},
       {general + "% note\n", "line 2: the file is truncated: the size line"},
       {general + "2 2\n1 1 1", "line 2: expected the size line"}});
}

TEST(MatrixMarket, RefusesAbsurdSizesWithoutAllocatingForThem) {
  expect_refusals(
      parse_matrix_market,
      {{general + "-2 2 0", "line 2: the size line's row count '-2' is out of range"},
       {general + "2 99999999999999999999 0",
        "line 2: the size line's column count '99999999999999999999' is out of range"},
       {general + "2000000000 2000000000 1\n1 1 1", "line 2: absurd size line"},
       {banner + "array real general\n2000000000 0", "line 2: absurd size line"},
       {banner + "array real symmetric\n2147483646 2147483646\n1", "line 3: the file is truncated"},
       {general + "2000000000 2 9223372036854775807\n1 1 1",
        "line 3: the file is truncated: it ends after 1 of the 9223372036854775807 entries that "
        "line 2 announces"}});
}

TEST(MatrixMarket, RefusesBadEntries) {
  auto const head = general + "2 3 1\n";
  expect_refusals(
      parse_matrix_market,
      {{head + "3 1 1", "line 3: row index '3' is out of range (1 to 2)"},
       {head + "\r\n\r\n1 0 1", "line 5: column index '0' is out of range (1 to 3)"},
       {head + "1.5 1 1", "line 3: row index is not an integer"},
       {head + "1 1", "line 3: expected 'ROW COLUMN VALUE', found '1 1' (is the file truncated?)"},
       {head + "1 1 -nan", "line 3: the value is NaN"},
       {head + "1 1 1e999", "line 3: the value is not a finite number"},
       {head + "1 1 1,5", "line 3: the value is not a finite number"},
       {head + "1 1 0x1D", "line 3: the value is not a finite number"},
       {head + "1 1 \x1b[2J", "line 3: the value is not a finite number: '\\x1b[2J'"},
       {head + "1 1 1\n2 2 2", "line 4: more entries than the 1 that line 2 announces"},
       {general + "1 1 2\n1 1 1e308\n1 1 1e308", "the duplicate entries in row 1, column 1"},
       {banner + "coordinate real skew-symmetric\n1 1 1\n1 1 2", "line 3: a skew-symmetric"}});
  expect_every_cut_refused(parse_matrix_market, matrix);
}

using Axes = std::array<bool, 3>;
using Edges = std::array<Vector, 3>;

void expect_two_atoms(Atoms const& atoms, std::string const& form) {
  EXPECT_EQ(atoms.box.edges, Box::of_lengths(4, 5, 6).edges) << form;
  EXPECT_EQ(atoms.box.periodic, (Axes{true, true, true})) << form;
  EXPECT_EQ(atoms.positions, (std::vector<Vector>{{0.25, -1.5, 7}, {-101, -102, 0}})) << form;
}

std::string const lattice = "Lattice=\"4.0e+00 0 0 0 5 0 0 0 6\"";
std::string const xyz_atoms = "\nAr 2.5e-01 -1.5 7\nAr -101 -1.02e+02 0\n";
std::string const xyz =
    "2\n" + lattice + " Properties=species:S:1:pos:R:3 pbc=\"T T T\"" + xyz_atoms;

TEST(ExtendedXyz, ReadsTheSameHoweverSaved) {
  for (auto const& [form, text] : as_people_save(xyz)) {
    expect_two_atoms(parse_extended_xyz(text, "f"), form);
  }
}

TEST(ExtendedXyz, ReadsEachSpellingOfTheCommentLine) {
  for (auto const& comment : std::vector<std::string>{
           lattice, "Lattice = '4 0 0 0 5 0 0 0 6'", "Lattice={4 0 0 0 5 0 0 0 6}",
           "Lattice=[[4, 0, 0], [0, 5, 0], [0, 0, 6]] pbc=[True, True, True]",
           "relaxed energy=-1.5 " + lattice + R"( note="a \" Lattice=1" =)"}) {
    expect_two_atoms(parse_extended_xyz("2\n" + comment + xyz_atoms, "f"), comment);
  }
}

// The positions are not in their default columns, so that a key that goes unseen shows.
std::string const properties = "Properties=id:I:1:type:I:1:pos:R:3";

void expect_two_atoms_under(std::string const& comment) {
  auto const text = "2\n" + comment + "\n1 1 0.25 -1.5 7\n2 1 -101 -102 0\n";
  EXPECT_NO_THROW(expect_two_atoms(parse_extended_xyz(text, "f"), comment)) << comment;
}

TEST(ExtendedXyz, ReadsALatticeOfThreeLengths) {
  for (std::string const lengths : {"\"4 5 6\"", "'4 5 6'", "[4, 5, 6]", "{4 5 6}"}) {
    expect_two_atoms_under("Lattice=" + lengths + " " + properties);
  }
}

TEST(ExtendedXyz, ReadsATriclinicLatticeEdgeByEdge) {
  for (auto const& [form, text] : as_people_save("0\nLattice=\"1 2 3 4 5 6 7 8 -9\"\n")) {
    EXPECT_EQ(parse_extended_xyz(text, "f").box.edges, (Edges{{{1, 2, 3}, {4, 5, 6}, {7, 8, -9}}}))
        << form;
  }
}

TEST(ExtendedXyz, ReadsWhichAxesArePeriodic) {
  std::map<std::string, Axes> const comments{
      {lattice + " pbc=\"T T F\"", {true, true, false}},
      {lattice + " note='tis pbc=\"T F T\"", {true, false, true}},
      {lattice + " pbc=[False, True, False]", {false, true, false}},
      {lattice + " pbc='0 1 1'", {false, true, true}},
      {lattice + " pbc=T T=300", {true, true, true}},
      {lattice + " pbc=F", {false, false, false}},
      {"Lattice=\"0 0 0 0 0 0 1 1 1\" pbc=\"F F T\"", {false, false, true}},
      {"pbc=\"F F F\"", {false, false, false}}};
  for (auto const& [comment, periodic] : comments) {
    for (auto const& [form, text] : as_people_save("0\n" + comment + "\n")) {
      EXPECT_EQ(parse_extended_xyz(text, "f").box.periodic, periodic) << form << ": " << comment;
    }
  }
}

TEST(ExtendedXyz, TellsItsKeysFromAUsersOfTheSameName) {
  auto const keys = lattice + " " + properties + " pbc=\"T T T\"";
  for (std::string const other :
       {"lattice=fcc", "Lattice=fcc", "lattice=4.05", "lattice=\"1 1 1\"",
        "LATTICE=\"1 0 0 0 1 0 0 0 1\"", "properties=elastic", "PBC=xyz", lattice.c_str()}) {
    expect_two_atoms_under(keys + " " + other);
    expect_two_atoms_under(other + " " + keys);
  }
  expect_two_atoms_under(lower_case(keys) + " lattice=\"face centred\"");
}

TEST(ExtendedXyz, FindsKeysAfterFreeText) {
  for (std::string const text : {"note='tis", "the '90s", "note=\"open", R"(path="C:\runs\")",
                                 "range=[0,1)", "set={a", "note=", "note='a Lattice=\"1 1 1\"'"}) {
    for (std::string const end : {"", " by=O'Neil", " pbc='T T T'", " pbc=\"T T T\""}) {
      expect_two_atoms_under(join(text, ' ', lattice, ' ', properties, end));
      expect_two_atoms_under(join(lattice, ' ', text, ' ', properties, end));
    }
  }
}

TEST(ExtendedXyz, FindsAKeyThatTouchesAQuotedValue) {
  for (std::string const between : {"", ",", ";", ", "}) {
    expect_two_atoms_under(lattice + between + properties);
  }
}

TEST(ExtendedXyz, RefusesAnAmbiguousCommentLine) {
  expect_refusals(
      parse_extended_xyz,
      {{replaced(xyz, "pbc", "Lattice=\"1 1 1\" pbc"), "line 2: Lattice is given twice"},
       {replaced(xyz, "pbc", "pbc=F pbc"), "line 2: pbc is given twice, as 'F' and as 'T T T'"},
       {replaced(xyz, "\"T T T\"", "T T F"), "line 2: pbc needs quotes"},
       {replaced(xyz, "\"T T T\"", "F, T, T"), "line 2: pbc needs quotes"},
       {"2\nfrom='5 " + lattice + " to=3'" + xyz_atoms,
        "line 2: the box is missing: the comment line needs Lattice=\"Lx 0 0 0 Ly 0 0 0 Lz\" (its "
        "Lattice is part of another word, or in quotes"}});
}

TEST(ExtendedXyz, FindsPositionsAmongOtherColumns) {
  auto const text = "2\n" + lattice +
                    " Properties=id:I:1:vel:R:3:pos:R:3:species:S:1\n"
                    "1 9 9 9 0.25 -1.5 7 Ar\n2 9 9 9 -101 -102 0 Ar";
  expect_two_atoms(parse_extended_xyz(text, "f"), text);
}

TEST(ExtendedXyz, RefusesBadFiles) {
  expect_refusals(
      parse_extended_xyz,
      {{"2\nargon" + xyz_atoms, "line 2: the box is missing"},
       {"2\npbc=\"F F T\"" + xyz_atoms, "line 2: the box is missing"},
       {replaced(xyz, "0 0 6", "2 5 0"), "line 2: the box is flat"},
       {"0\nLattice=\".1 .2 .3 .4 .5 .6 .7 .8 .9\"", "line 2: the box is flat"},
       {"0\nLattice=\".1 .2 .3 .3 .6 .9 0 0 1\" pbc=\"T T F\"", "line 2: the box is flat"},
       {replaced(xyz, "0 5 0", "0 0 0"), "line 2: edge 2 of the Lattice has length 0"},
       {replaced(xyz, "0 5 0", "0 inf 0"), "line 2: a box component is NaN or infinite"},
       {replaced(xyz, "0 5 0", "5"), "line 2: expected a Lattice of 3 or 9 numbers"},
       {"0\nLattice=4 5 6", "line 2: expected a Lattice of 3 or 9 numbers in quotes, found '4'"},
       {"0\nLattice=\"\\", "line 2: a box component is not a finite number"},
       {replaced(xyz, "T T T", "T T"), "line 2: pbc has to be T or F"},
       {replaced(xyz, "T T T", "p p f"), "line 2: pbc has to be T or F"},
       {replaced(xyz, "pos:R:3", "pos:R:2"), "line 2: Properties has to be"},
       {replaced(xyz, "S:1", "S:-1"), "line 2: a width in Properties"},
       {replaced(xyz, "-1.5", "NaN"), "line 3: y is NaN"},
       {replaced(xyz, "Ar 2", "Ar 1 2"), "line 3: expected an atom of 4 columns"},
       {"200000000" + xyz,
        "line 4: the file is truncated: it ends after 2 of the 2000000002 atoms"},
       {"-" + xyz, "line 1: the atom count '-2' is out of range"},
       {xyz + xyz, "line 5: text after the frame of 2 atoms"}});
  expect_every_cut_refused(parse_extended_xyz, xyz);
}

std::string const gro_box = "   4.00000   0.5e+01         6\n";
std::string const gro_atoms =
    "    1SOL     OW    1    .250  -1.500   7.000  0.1000 -0.2000  0.3000\n"
    "    1SOL    HW110000-101.000-102.000   0.000\n";
std::string const gro = "Water, t= 0.5\n    2\n" + gro_atoms + gro_box;

TEST(Gro, ReadsTheSameHoweverSaved) {
  for (auto const& [form, text] : as_people_save(replaced(gro, "10000-101", "10000 -101"))) {
    expect_two_atoms(parse_gro(text, "f"), form);
  }
}

TEST(Gro, ReadsTouchingColumnsOfAnyPrecision) {
  expect_two_atoms(parse_gro(gro, "f"), "three decimals");
  auto const wide =
      "Water\n2\n"
      "    1SOL     OW    1   0.25000  -1.50000   7.00000\n"
      "    1SOL    HW110000-101.00000-102.00000   0.00000\n"
      "4 5 6 0 0 0 0 0 0";
  expect_two_atoms(parse_gro(wide, "f"), "five decimals");
}

TEST(Gro, ReadsABoxWhoseColumnsTouch) {
  std::map<std::string, Vector> const boxes{
      {"1000.125002000.250003000.50000", {1000.125, 2000.25, 3000.5}},
      {"   4.000002000.25000   6.00000", {4, 2000.25, 6}},
      {"   4.00000   5.000003000.50000   0.00000   0.00000  -0.00000   0.00000   0.00000   0.00000",
       {4, 5, 3000.5}},
      {"   4.00000002000.25000003000.5000000", {4, 2000.25, 3000.5}},
      {"10000.1250020000.2500030000.50000", {10000.125, 20000.25, 30000.5}}};
  for (auto const& [line, box] : boxes) {
    for (auto const& [form, text] : as_people_save("Empty\n0\n" + line + "\n")) {
      EXPECT_EQ(parse_gro(text, "f").box.edges, Box::of_lengths(box[0], box[1], box[2]).edges)
          << form << ": " << line;
    }
  }
}

TEST(Gro, ReadsATriclinicBoxDiagonalFirst) {
  std::string const line =
      " 400.00000 500.00000 600.00000   1.00000   2.00000-103.00000   4.00000-105.00000-106.00000";
  for (auto const& [form, text] : as_people_save("Empty\n0\n" + line + "\n")) {
    EXPECT_EQ(parse_gro(text, "f").box.edges,
              (Edges{{{400, 1, 2}, {-103, 500, 4}, {-105, -106, 600}}}))
        << form;
  }
}

TEST(Gro, TakesAnEdgeOfLengthZeroAsNotPeriodic) {
  EXPECT_EQ(parse_gro("Slab\n0\n4 5 0 0 0 2 0 0 0", "f").box.periodic, (Axes{true, true, false}));
  EXPECT_EQ(parse_gro("Vacuum\n0\n0 0 0", "f").box.periodic, (Axes{false, false, false}));
}

std::string gro_of(std::string const& atom) { return "One\n1\n" + atom + "\n" + gro_box; }

TEST(Gro, ReadsAllOfACoordinateThatOutrunsItsColumn) {
  std::map<std::string, double> const ends{{"7.0625", 7.0625},
                                           {"7.000e-01", 0.7},
                                           {"7.000100.0000  0.2000  0.3000", 7},
                                           {"7.000********  0.2000  0.3000", 7}};
  for (auto const& [end, z] : ends) {
    auto const atoms = parse_gro(gro_of("    1SOL     OW    1   0.250  -1.500   " + end), "f");
    EXPECT_EQ(atoms.positions.at(0), (Vector{0.25, -1.5, z})) << end;
  }
}

TEST(Gro, ReadsLargeCoordinatesThatAreApart) {
  for (std::string const labels : {"1SOL OW 1", "1 SOL C.3 1", "1SOL HW110000"}) {
    auto const atoms = parse_gro(gro_of(labels + " 10000.5 2.0 3.0"), "f");
    EXPECT_EQ(atoms.positions.at(0), (Vector{10000.5, 2, 3})) << labels;
  }
}

TEST(Gro, RefusesNumbersThatCannotBeToldApart) {
  std::string const velocity = "  0.1000  0.2000  0.3000";
  expect_refusals(
      parse_gro,
      {{gro_of("1SOL    HW1    21000.000   2.000   3.000"), "line 3: the columns have moved"},
       {gro_of("    1SOL     OW    110000.000   2.000   3.000"), "line 3: the columns have moved"},
       {gro_of("1SOL     OW    1-101.000-102.000-103.000" + velocity), "line 3: the coordinates"},
       {gro_of("1SOL OW 1 4 5 6" + velocity), "line 3: the coordinates"},
       {gro_of("    1SOL     OW    1" + std::string(24, '*') + velocity),
        "line 3: the coordinates"},
       {"Cut\n0\n1000.125002000.250003000.50", "line 3: the box's numbers touch"},
       {"Uneven\n0\n4.0 1000.51234.25", "line 3: the box's numbers touch"}});
}

TEST(Gro, TakesAnyTitle) {
  for (std::string const title : {"", "  ", "7", "1 2 3"}) {
    expect_two_atoms(parse_gro(title + "\n2\n" + gro_atoms + gro_box, "f"), title);
  }
}

TEST(Gro, RefusesBadFiles) {
  expect_refusals(
      parse_gro,
      {{replaced(gro, gro_box, ""), "line 4: the file is truncated: the box is missing"},
       {replaced(gro, gro_box, "4 5 0 0 0 2 0 1 1"), "line 5: the box is flat"},
       {replaced(gro, gro_box, "4 5 6 90 90 60"), "line 5: expected a box of 3 or 9 numbers"},
       {replaced(gro, "    .250", "     nan"), "line 3: x is NaN"},
       {replaced(gro, "   7.000", "    -nan"), "line 3: z is NaN"},
       {replaced(gro, "  -1.500", "********"), "line 3: expected an atom"},
       {replaced(gro, "    2\n", "1\n"), "line 4: a box component is not a finite number"},
       {replaced(gro, "    2\n", "2000000000\n"), "line 5: expected an atom"},
       {replaced(gro, "    2\n", "two\n"), "line 2: the atom count is not an integer"},
       {gro + gro, "line 6: text after the frame"}});
  expect_every_cut_refused(parse_gro, gro);
}

}  // namespace
