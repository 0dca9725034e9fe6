"""Recalculates workbooks with LibreOffice."""

import subprocess

import openpyxl

from tests.support.shared import need_program


def recalculated(path, folder, change=None):
    """The values that LibreOffice computes, after `change(workbook)` if given."""
    soffice = need_program("soffice")
    # Saving through openpyxl drops the stored values, so none can pass for a computed one.
    workbook = openpyxl.load_workbook(path)
    if change:
        change(workbook)
    workbook.save(folder / "formulas.xlsx")
    profile = f"-env:UserInstallation={(folder / 'office-profile').as_uri()}"
    subprocess.run(
        [soffice, profile, "--headless", "--convert-to", "xlsx", "--outdir", "recalculated", "formulas.xlsx"],
        cwd=folder,
        check=True,
        capture_output=True,
        timeout=300,
    )
    return openpyxl.load_workbook(folder / "recalculated" / "formulas.xlsx", data_only=True)
