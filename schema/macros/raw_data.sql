-- One row per row of a data set, with numbers and dates as they were read and not in bins.
CREATE MACRO raw_data(structure) AS TABLE
SELECT * FROM query_table('stored_raw_' || md5(structure));
