"""The columns of a table, in the rows that the user asked for."""

import numpy as np

from cistore.data.cells import MISSING_MARKS
from cistore.data.coding.cleaning import Cleaner, Column
from cistore.data.row_filter import rows_passing
from cistore.data.selection import Selection
from cistore.errors import InputError
from cistore.model.arrays import Ints
from cistore.model.dataset import MISSING
from cistore.model.raw import RawColumn, RawTable
from cistore.usage import option


class Columns:
    """A column is cleaned only when asked for, so that one that is not wanted raises nothing."""

    def __init__(self, table: RawTable, selection: Selection) -> None:
        self._cleaner, self._selection = Cleaner(table, selection.options), selection
        self._whole = {column.name: column for column in table.columns}
        self.names = [column.name for column in table.columns if not column.skipped]
        self._rows = None
        if condition := selection.options["where"]:
            mentioned = [self.cleaned(v) for v in self._whole if v.lower() in selection.filtered]
            self._rows = rows_passing(condition, mentioned, len(table.columns[0].codes))
            if not self._rows.any():
                raise InputError(f"no row passes {option('where')}.")

    def raw(self, name: str) -> RawColumn:
        """As the file has it."""
        return self._whole[name] if self._rows is None else self._whole[name].take(self._rows)

    def cleaned(self, name: str) -> Column:
        """With the meaning of each text."""
        return self._cleaner.clean(self.raw(name), self._selection.keeps_text(name))

    def identities(self, name: str) -> Ints:
        """For each row a number from 0, which is equal where the cells are, or MISSING. It needs no
        cleaning, which would be slow for a million names."""
        raw, named = self.raw(name), self._selection.options["missing"]
        marks = {"", *(MISSING_MARKS if named is None else map(str.strip, named))}
        texts = [text.strip() for text in raw.texts]
        codes = raw.respelled([None if text in marks else text for text in texts]).codes
        keys = np.where(codes == MISSING, np.nan, codes)
        if raw.loose is not None:
            is_loose = (raw.codes == MISSING) & ~np.isnan(raw.loose)
            keys[is_loose] = len(texts) + np.unique(raw.loose[is_loose], return_inverse=True)[1]
        numbers = np.unique(keys, return_inverse=True)[1]
        return np.where(np.isnan(keys), MISSING, numbers)
