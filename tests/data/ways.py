"""One table, written as different programs and people would save it."""

import datetime
import io
import json

import odf.opendocument
import odf.table
import odf.text
import openpyxl
import xlwt


def xlsx(sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return _saved(book)


def xls(sheets):
    book, date_style = xlwt.Workbook(), xlwt.easyxf(num_format_str="yyyy-mm-dd hh:mm:ss")
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        for line, row in enumerate(rows):
            for position, value in enumerate(row):
                if value is not None:
                    sheet.write(line, position, value, *[date_style] * isinstance(value, datetime.date))
    return _saved(book)


def ods(sheets):
    book = odf.opendocument.OpenDocumentSpreadsheet()
    for name, rows in sheets.items():
        sheet = odf.table.Table(name=name)
        for row in rows:
            line = odf.table.TableRow()
            for value in row or [None]:
                line.addElement(_ods_cell(value))
            sheet.addElement(line)
        book.spreadsheet.addElement(sheet)
    return _saved(book)


def _ods_cell(value):
    if value is None:
        return odf.table.TableCell()
    if isinstance(value, datetime.date):
        return odf.table.TableCell(valuetype="date", datevalue=value.isoformat())
    if isinstance(value, str):
        cell = odf.table.TableCell(valuetype="string")
        cell.addElement(odf.text.P(text=value))
        return cell
    return odf.table.TableCell(valuetype="float", value=repr(value))


def _saved(book):
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


WORKBOOKS = [xlsx, xls, ods]


def as_json(names, rows, form):
    records = [dict(zip(names, row, strict=True)) for row in rows]
    if form == "lines":
        return "\n".join(json.dumps(record, default=str) for record in records).encode()
    document = {
        "records": records,
        "wrapped": {"source": {"id": 7}, "tags": ["a"], "results": records},
        "columns": {name: [record[name] for record in records] for name in names},
        "rows": [names, *rows],
        "split": {"columns": names, "data": rows},
    }[form]
    return json.dumps(document, default=str, indent=1).encode()


JSON_FORMS = ["records", "lines", "wrapped", "columns", "rows", "split"]


def as_text(rows, separator, decimal, thousands, dates, quote_all, newline, encoding):
    def spell(value):
        if isinstance(value, float):
            text = f"{value:,}".translate({ord(","): thousands, ord("."): decimal})
        else:
            text = value.strftime(dates) if isinstance(value, datetime.date) else value or ""
        return f'"{text}"' if quote_all or (separator.strip(" ") or " ") in text else text

    return newline.join(separator.join(map(spell, row)) for row in rows).encode(encoding)
