"""The XML inside an .xlsx file, for what fastexcel does not show and for changing a sheet in place."""
