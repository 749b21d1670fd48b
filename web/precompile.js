// node precompile.js PACKAGES OUT: compiles Python's library and our packages to bytecode, with the page's own Python.
// A browser would otherwise compile them at every visit.
import { loadPyodide } from "pyodide";

const [packages, out] = process.argv.slice(2);
const python = await loadPyodide();
python.mountNodeFS("/packages", packages);
python.mountNodeFS("/out", out);
python.runPython(`
import importlib.util, marshal, sys, zipfile
from pathlib import Path

UNUSED = ("pydoc", "unittest/", "doctest", "_pyrepl/", "xmlrpc/", "wsgiref/", "pdb.py", "imaplib", "mailbox", "smtplib",
          "xml/", "http/", "multiprocessing/", "sqlite3/", "_pydecimal", "_pydatetime", "_pyio")

def pack(files, target):
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=9) as archive:
        for name, data in files:
            if name.endswith(".py"):
                # Docstrings are a fifth of the size. Pyodide reads its own, and our code stays as the command runs it.
                level = 0 if name.startswith(("pyodide", "_pyodide", "nccl_doctor")) else 2
                code = compile(data, name, "exec", dont_inherit=True, optimize=level)
                name, data = name + "c", importlib.util.MAGIC_NUMBER + bytes(12) + marshal.dumps(code)
            archive.writestr(name, data)

library = zipfile.ZipFile(next(path for path in sys.path if path.endswith(".zip")))
pack(((name, library.read(name)) for name in library.namelist() if not name.startswith(UNUSED)), "/out/python_stdlib.zip")
ours = sorted(path for path in Path("/packages").rglob("*") if path.is_file())
pack(((str(path.relative_to("/packages")), path.read_bytes()) for path in ours), "/out/packages.zip")
`);
