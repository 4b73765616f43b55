"""Users' files to tables and images.

1. `files` tells the format, with `archives`, `folders`, `decoding` and `foreign`; `image_sets` finds images.
2. A reader gives a `Table` of cells as written: `delimited` (with `separators` and `quotes`), `workbook`,
   `records`, `arrays` or `labelling_tools`. `layout` and `first_row` find the header.
3. `columns`, or `schema` for a later file, gives the cells their meaning; `labels` reads the known labels.
4. `items` and `lines` store what annotators see.
"""
