import os
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq

START = "from medner.cli.startup import import_array_libraries; import_array_libraries();"


def test_tag_leaves_pandas_and_blas_unimported_but_importable():
    program = (
        "import sys; from medner.cli.main import main; assert main(['tag', '咳嗽']) == 0;"
        "assert not {'pandas', 'scipy.linalg'} & set(sys.modules); import pandas, scipy.linalg"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_no_library_gathers_reports_of_its_use(tmp_path):
    """ONNX Runtime would keep a machine's id and its queue of events in the home folder."""
    plain = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    subprocess.run([sys.executable, "-m", "medner", "tag", "咳嗽"], check=True, env=plain)
    assert not [*tmp_path.iterdir()]


def test_nanoseconds_anywhere_in_parquet_are_read_without_pandas(tmp_path):
    moment = pa.timestamp("ns")
    columns = {
        "text": ["咳嗽三天。"],
        "wait": pa.array([5], pa.duration("ns")),
        "visits": pa.array([[{"at": 1}]], pa.list_(pa.struct({"at": moment}))),
    }
    pq.write_table(pa.table(columns), tmp_path / "notes.parquet")
    program = START + (
        "from medner.sources.texts import read_texts;"
        "assert [*read_texts(['notes.parquet'])] == ['咳嗽三天。']"
    )
    subprocess.run([sys.executable, "-c", program], check=True, cwd=tmp_path)
