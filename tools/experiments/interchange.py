"""Checks that Myriad reads what GDAL, pandas and SALib write, and that they read what it writes.

usage: interchange.py MYRIAD
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
from blake3 import blake3
from numpy.testing import assert_allclose, assert_array_equal

MYRIAD = str(Path(sys.argv[-1]).resolve())
COLUMNS, ROWS, NODATA = 37, 21, 15
WEST, NORTH, CELL = 512_345.5, 5_400_630.25, 30.0
TRANSFORM = [WEST, CELL, 0, NORTH, 0, -CELL]
# As a file has them, with the northern row first.
CELLS = np.random.default_rng(1).integers(0, 14, (ROWS, COLUMNS)).astype(float)
CELLS[CELLS == 13] = np.nan

MANIFEST = """
events = ["Call"]
[params]
size = 1
rate = 0.5
[inputs.land]
file = "base.tif"
into = "Land.cover"
nodata = "outside"
BAND
[inputs.herd]
file = "herd.csv"
into = "Deer"
columns.Body.cell = { map = ["east", "north"] }
columns.Body.sex = { column = "sex", codes = ["f", "m"] }
columns.Body.mass = { column = "mass", default = -1 }
columns.Body.is_tagged = "tagged"
[grids.map]
edges = "open"
components = ["Land"]
[kinds.Deer]
components = ["Body"]
[[systems]]
name = "look"
[metrics]
deer = { count = "Deer" }
heaviest = { max = "Body.mass" }
none = { mean = "Body.mass", where = "Body.sex > 1" }
"""
CODE = """
struct Params { size: u32, rate: f32 }
struct Land { cover: f32 }
struct Body { cell: vec2i, sex: u32, mass: f32, is_tagged: bool, cover: f32 }
struct Call { who: Entity, loudness: f32 }
fn look(body: ptr<function, Body>) {
    body.cover = Land_at(body.cell).cover;
    emit_Call(Call(id(), params.rate));
}
"""


def call(*words: str, given: str = "") -> str:
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True, input=given).stdout


def myriad(line: str) -> str:
    return call(MYRIAD, *line.split(), "--device=reference", "--overwrite")


def translate(source: str, target: str, options: str = "") -> None:
    call("gdal_translate", "-q", *options.split(), source, target)


def set_up() -> pd.DataFrame:
    """Writes the model and its clean inputs, and returns the herd."""
    for name, band in [("plain", ""), ("second", "band = 2")]:
        Path(name).mkdir()
        manifest = MANIFEST.replace("BAND", band).replace('file = "', 'file = "../')
        Path(name, "model.toml").write_text(manifest)
        Path(name, "model.wgsl").write_text(CODE)
    header = f"ncols {COLUMNS}\nnrows {ROWS}\nxllcorner {WEST}\nyllcorner {NORTH - ROWS * CELL}"
    header += f"\ncellsize {CELL}\nNODATA_value {NODATA}"
    np.savetxt("seed.asc", np.nan_to_num(CELLS, nan=NODATA), "%d", header=header, comments="")
    translate("seed.asc", "base.tif", "-ot Byte -a_srs EPSG:32633")
    rows, columns = (axis[::40] for axis in np.nonzero(~np.isnan(CELLS)))
    herd = pd.DataFrame(
        {"east": WEST + (columns + 0.9) * CELL, "north": NORTH - (rows + 0.9) * CELL}
    )
    herd["sex"] = pd.Categorical(np.where(rows % 2, "m", "f"))
    herd["mass"] = np.where(columns % 3, rows + 0.1, np.nan)
    herd["tagged"] = columns % 2 == 0
    herd["seen"] = pd.Timestamp("2024-05-31")
    herd.to_csv("herd.csv")
    return herd


def check_with_gdal(path: str, has_system: bool = True) -> None:
    """GDAL must find in a raster the cells, the place and the coordinate system of the first."""
    info: dict[str, Any] = json.loads(call("gdalinfo", "-json", path))
    assert_allclose(info["geoTransform"], TRANSFORM, rtol=1e-14, err_msg=path)
    if has_system:
        system = call("gdalsrsinfo", "-o", "proj4", path)
        assert "+proj=utm +zone=33 +datum=WGS84" in system, (path, system)
    translate(path, "cells.bin", "-of ENVI -ot Float64")
    cells = np.fromfile("cells.bin").reshape(ROWS, COLUMNS)
    cells[cells == float(info["bands"][0]["noDataValue"])] = np.nan
    assert_allclose(cells, CELLS, atol=1e-6, err_msg=path)


def paletted() -> str:
    translate("base.tif", "palette.vrt", "-of VRT")
    entries = "".join(f'<Entry c1="{9 * i}" c2="90" c3="0" c4="255"/>' for i in range(14))
    table = f"<ColorInterp>Palette</ColorInterp><ColorTable>{entries}</ColorTable>"
    text = Path("palette.vrt").read_text().replace("<ColorInterp>Gray</ColorInterp>", table)
    Path("palette.vrt").write_text(text)
    return "palette.vrt"


def check_rasters() -> None:
    tiles, lzw = "-co TILED=YES -co BLOCKXSIZE=16 -co BLOCKYSIZE=16", "-co COMPRESS=LZW"
    deflate, second = "-co COMPRESS=DEFLATE", "-b 1 -b 1 -scale_1 0 13 13 0"
    hidden = "-a_nodata none --config GDAL_TIFF_INTERNAL_MASK YES"
    forms = [
        ("base.tif", "in.tif", f"-ot Int16 {lzw} -co PREDICTOR=2 -co BLOCKYSIZE=4"),
        ("base.tif", "in.tif", f"-ot UInt32 {deflate} {tiles} -co BIGTIFF=YES -co ENDIANNESS=BIG"),
        ("base.tif", "in.tif", f"-ot Float32 {deflate} -co PREDICTOR=3 {tiles}"),
        ("base.tif", "in.tif", f"-ot Float64 {lzw} -mo AREA_OR_POINT=Point"),
        ("base.tif", "in.tif", "-of COG"),
        ("base.tif", "in.tif", "-co COMPRESS=PACKBITS -co PHOTOMETRIC=MINISWHITE"),
        ("base.tif", "in.tif", "-ot Int16 -scale 0 12 10 130 -a_scale 0.1 -a_offset -1"),
        ("seed.asc", "in.tif", f"-ot Byte -co NBITS=4 -a_srs EPSG:32633 {tiles}"),
        ("base.tif", "in.tif", f"-b 1 -mask mask,1 {hidden}"),
        ("base.tif", "in.tif", "-b 1 -b mask -a_nodata none -co ALPHA=YES"),
        ("base.tif", "two.tif", f"{second} -co INTERLEAVE=PIXEL {lzw} -co PREDICTOR=2"),
        ("base.tif", "two.tif", f"{second} -co INTERLEAVE=BAND {tiles}"),
        (paletted(), "in.tif", lzw),
        (paletted(), "in.tif", "-co ENDIANNESS=BIG"),
        ("base.tif", "in.asc", "-of AAIGrid -ot Float32"),
        ("base.tif", "in.png", "-co WORLDFILE=YES"),
    ]
    for source, name, options in forms:
        print(name, options)
        translate(source, name, options)
        model = "second" if name == "two.tif" else "plain"
        myriad(f"run {model} --ticks 0 --set land={name} --grid Land.cover=out.tif")
        # GDAL keeps the system of a PNG in a file of its own, which is not read.
        check_with_gdal("out.tif", has_system=name != "in.png")
        call("gdalmanage", "delete", name)
    translate("base.tif", "esri.asc", "-of AAIGrid")
    for source, stem in [("base.tif", "coded"), ("esri.asc", "spelled")]:
        for name in [f"{stem}.asc", f"{stem}.png"]:
            myriad(f"run plain --ticks 0 --set land={source} --grid Land.cover={name}")
            check_with_gdal(name)


def check_populations(herd: pd.DataFrame) -> None:
    myriad("run plain --ticks 1 --table Deer=deer.parquet")
    deer = pd.read_parquet("deer.parquet")
    places = herd.to_csv(columns=["east", "north"], sep=" ", header=False, index=False)
    under = call("gdallocationinfo", "-valonly", "-geoloc", "base.tif", given=places)
    assert_array_equal(deer["Body.cover"], np.array(under.split(), float))
    assert_array_equal(deer["Body.mass"], herd["mass"].fillna(-1).astype(np.float32))
    assert_array_equal(deer["Body.sex"], herd["sex"] == "m")
    assert_array_equal(deer["Body.is_tagged"], herd["tagged"])
    assert_allclose(deer["Body.cell.map_y"], herd["north"] + 0.4 * CELL, rtol=1e-14)
    files = ["herd.csv", "european.csv", "herd.csv.gz"]
    herd.to_csv(files[1], sep=";", decimal=",", encoding="utf-8-sig", lineterminator="\r\n")
    herd.to_csv(files[2])
    for codec in ["snappy", "zstd", "gzip"]:
        files.append(f"{codec}.parquet")
        herd.to_parquet(files[-1], compression=codec, row_group_size=7)
    runs = [json.loads(myriad(f"run plain --ticks 1 --set herd={name} --json")) for name in files]
    assert len({run["digest"] for run in runs}) == 1, runs


def check_tables() -> None:
    for form in ["csv", "parquet"]:
        outputs = f"--out metrics.{form} --events events.{form} --table map=map.{form}"
        myriad(f"run plain --ticks 3 --worlds 2 --seed {2**63} {outputs}")
        outputs = f"--every 1 --events --format {form} --out {form}"
        myriad(f"sweep plain --vary rate=0.1,1 --ticks 2 {outputs}")
    pairs = [(f"{name}.csv", f"{name}.parquet") for name in ["metrics", "events", "map"]]
    pairs += [
        (f"csv/{name}.csv", f"parquet/{name}.parquet") for name in ["runs", "metrics", "events"]
    ]
    for text, packed in pairs:
        table = pd.read_parquet(packed).dropna(axis="columns", how="all")
        wanted = pd.read_csv(text).dropna(axis="columns", how="all")
        assert len(table) > 0
        pd.testing.assert_frame_equal(table, wanted, check_dtype=False)
    types = [str(own) for own in pq.read_schema("metrics.parquet").types]
    assert types == ["uint64", "int64", "int64", "float", "double"], types


def check_design() -> None:
    Path("problem.txt").write_text("rate 0 1\nsize 1 50\n")
    salib = str(Path(sys.executable).with_name("salib"))
    call(salib, "sample", "sobol", "-p", "problem.txt", "-n", "4", "-o", "samples.txt", "-s", "1")
    design = 'file = "samples.txt"\nnames = ["rate", "size"]\nround = true'
    Path("sobol.toml").write_text(f'model = "plain"\nticks = 1\n[design]\n{design}\n')
    myriad("sweep sobol.toml --out sobol")
    samples, runs = np.loadtxt("samples.txt"), pd.read_csv("sobol/runs.csv")
    assert_allclose(runs["rate"], samples[:, 0], rtol=1e-6)
    assert_array_equal(runs["size"], samples[:, 1].round())


def check_seeds() -> None:
    """The seeds are what docs/formats.md says."""
    myriad("sweep microbes --set founders=3 --replicates 2 --seed 7 --ticks 0 --out seeds")
    birth, upkeep = np.array([0.02, 0.1], np.float32).view(np.uint32)
    lines = f"myriad run seed 1\n7\nbirth={birth:08x}\nfounders=00000003\nupkeep={upkeep:08x}\n"
    hashes = [blake3(f"{lines}{replicate}\n".encode()).digest(8) for replicate in [1, 2]]
    seeds = [int.from_bytes(own, "little") % 2**53 for own in hashes]
    assert_array_equal(pd.read_csv("seeds/runs.csv")["seed"], seeds)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        herd = set_up()
        check_rasters()
        check_populations(herd)
        check_tables()
        check_design()
        check_seeds()
    print("GDAL, pandas, pyarrow and SALib agree with Myriad")


if __name__ == "__main__":
    main()
