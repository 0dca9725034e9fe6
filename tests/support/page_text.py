"""What a report page says, read from its HTML with no browser."""

import html
import json
import re


def _text(markup):
    return html.unescape(re.sub(r"<[^>]*>", "", markup)).strip()


class PageText:
    def __init__(self, path):
        self.markup = path.read_text().partition("<main>")[2]
        self.paragraphs = [_text(found) for found in re.findall(r"<(?:p|li)\b.*?</(?:p|li)>", self.markup)]
        self.tiles = {
            _text(label): _text(value) for value, label in re.findall(r"<b>(.*?)</b>(.*?)</div>", self.markup)
        }

    def table(self, title, leave_out=()):
        """The rows, header first and cells joined by |, of the table with that caption or first heading."""
        for table in re.findall(r"<table.*?</table>", self.markup, re.DOTALL):
            if _text(re.search(r"<(caption|th)\b.*?</\1>", table)[0]) == title:
                rows = [list(map(_text, re.findall(r"<t[hd]\b.*?</t[hd]>", row))) for row in table.split("<tr")[1:]]
                shown = [index for index, heading in enumerate(rows[0]) if heading not in leave_out]
                return [" | ".join(row[index] for index in shown) for row in rows]
        raise LookupError(title)

    def chart(self, title):
        """The traces of the chart whose title starts so."""
        after = self.markup.partition(f"<figcaption>{title}")[2]
        return json.JSONDecoder().raw_decode(after, after.index('{"data"'))[0]["data"]
