"""The built-in functions of database servers that only compute. Any other name is refused.

As in `functions.py`, the denied lists are glob patterns. They decide how a refusal is worded, and a space cannot list
such a function as its own.
"""

# Standard SQL. An engine that we know nothing more about gets only these.
STANDARD = """
abs ceil ceiling coalesce concat cume_dist dense_rank exp floor greatest least ln ltrim mod ntile nullif percent_rank
power rank replace round row_number rtrim sign sqrt stddev_pop stddev_samp var_pop var_samp
"""

# What every engine below has as well.
COMMON = f"""{STANDARD}
acos asin atan atan2 concat_ws cos degrees length log log10 lpad md5 pi pow radians regexp_replace repeat reverse
rpad sin stddev substr tan variance
"""

POSTGRES = f"""{COMMON} left right
age array array_agg array_append array_cat array_length array_lower array_position array_positions array_prepend
array_remove array_replace array_to_json array_to_string array_upper ascii bit_and bit_length bit_or bool_and bool_or
btrim cardinality cbrt char_length character_length chr corr cot covar_pop covar_samp current_time current_timestamp
date date_bin date_part date_trunc decode div encode every format gcd generate_series generate_subscripts grouping
initcap isfinite json_agg json_array_length json_build_array json_build_object json_extract_path json_extract_path_text
json_object_agg json_typeof jsonb_agg jsonb_array_elements jsonb_array_elements_text jsonb_array_length
jsonb_build_array jsonb_build_object jsonb_exists jsonb_extract_path jsonb_extract_path_text jsonb_object_agg
jsonb_object_keys jsonb_path_exists jsonb_path_query_first jsonb_typeof justify_days justify_hours justify_interval lcm
make_date make_interval make_time make_timestamp make_timestamptz now num_nonnulls num_nulls octet_length random
regexp_count regexp_instr regexp_like regexp_match regexp_matches regexp_split_to_array regexp_split_to_table
regexp_substr regr_avgx regr_avgy regr_count regr_intercept regr_r2 regr_slope regr_sxx regr_sxy regr_syy row
row_to_json scale sha256 split_part starts_with string_agg string_to_array strpos timezone to_char to_date to_hex
to_json to_jsonb to_number to_timestamp translate trim_scale trunc unnest width_bucket
"""

POSTGRES_TABLES = """
generate_series json_array_elements json_array_elements_text json_each json_each_text jsonb_array_elements
jsonb_array_elements_text jsonb_each jsonb_each_text jsonb_object_keys regexp_split_to_table string_to_table unnest
"""

POSTGRES_DENIED = """
*_to_xml* col_description current_* currval dblink* format_type has_*_privilege inet_* lastval lo_* nextval
obj_description pg_* session_user set_config setseed setval to_reg* ts_rewrite ts_stat txid_* version
"""

# Only those that MySQL and MariaDB both have: on the other, the name could be a stored function's.
MYSQL = f"""{COMMON} left right
adddate addtime ascii bin bit_and bit_count bit_length bit_or bit_xor char char_length character_length conv convert_tz
cot crc32 curdate current_date current_time current_timestamp curtime date date_add date_format date_sub datediff day
dayname dayofmonth dayofweek dayofyear elt field find_in_set format from_base64 from_days from_unixtime hex hour if
ifnull instr isnull json_array json_arrayagg json_contains json_extract json_keys json_length json_object json_objectagg
json_type json_unquote json_valid json_value last_day lcase locate log2 makedate maketime microsecond mid minute month
monthname now octet_length period_add period_diff quarter rand regexp_instr regexp_substr sec_to_time second sha1 sha2
soundex space std str_to_date strcmp subdate substring_index subtime time time_format time_to_sec timediff timestamp
timestampadd timestampdiff to_base64 to_days to_seconds truncate ucase unhex unix_timestamp utc_date utc_timestamp week
weekday weekofyear year yearweek
"""

MYSQL_DENIED = """
*_lock *_locks benchmark connection_id current_role current_user database found_rows last_insert_id lastval load_file
master_* nextval row_count schema session_user setval sleep sys_* system_user user uuid_short version
"""

TRINO = f"""{COMMON}
all_match any_match any_value approx_distinct approx_most_frequent approx_percentile arbitrary array_agg array_distinct
array_except array_intersect array_join array_max array_min array_position array_remove array_sort array_union
arrays_overlap at_timezone bitwise_and bitwise_or bitwise_xor bool_and bool_or cardinality cbrt chr codepoint contains
corr count_if covar_pop covar_samp current_timestamp date date_add date_diff date_format date_parse date_trunc day
day_of_month day_of_week day_of_year dow doy element_at every filter flatten format format_datetime format_number
from_base64 from_hex from_iso8601_date from_iso8601_timestamp from_unixtime from_utf8 geometric_mean grouping histogram
hour if infinity is_finite is_infinite is_nan json_array_contains json_array_length json_extract json_extract_scalar
json_format json_parse json_size kurtosis last_day_of_month levenshtein_distance listagg log2 map map_agg map_entries
map_filter map_keys map_values max_by millisecond min_by minute month nan none_match now parse_datetime quarter rand
random reduce regexp_count regexp_extract regexp_extract_all regexp_like regexp_split regr_intercept regr_slope row
second sequence sha256 skewness slice split split_part starts_with strpos to_base64 to_hex to_iso8601 to_milliseconds
to_unixtime to_utf8 transform translate truncate try url_extract_host url_extract_parameter url_extract_path week
week_of_year width_bucket with_timezone year year_of_week yow zip zip_with
"""

TRINO_DENIED = "current_catalog current_groups current_path current_schema current_user query raw_query table version"

SNOWFLAKE = f"""{COMMON} left right
add_months any_value approx_count_distinct array_agg array_contains array_size contains convert_timezone corr count_if
current_date current_timestamp date date_from_parts date_part date_trunc dateadd datediff day dayname dayofweek div0
endswith grouping hour iff ifnull initcap last_day listagg max_by median min_by minute month monthname nvl quarter
regexp_like regexp_substr split_part startswith to_char to_date to_number to_timestamp trunc try_to_date try_to_number
week year zeroifnull
"""

DATABRICKS = f"""{COMMON} left right
add_months any_value approx_count_distinct array_contains bool_and bool_or collect_list collect_set contains corr
count_if current_date current_timestamp date date_add date_format date_part date_sub date_trunc dateadd datediff day
dayofweek element_at endswith from_utc_timestamp get_json_object grouping hour if ifnull initcap instr last_day
make_date max_by median min_by minute month months_between now nvl percentile percentile_approx quarter regexp_extract
size split split_part startswith timestampadd timestampdiff to_date to_timestamp trunc try_divide weekofyear year
"""

BIGQUERY = f"""{COMMON} left right
any_value approx_count_distinct approx_quantiles array_agg array_length array_to_string corr countif current_date
current_timestamp date date_add date_diff date_sub date_trunc datetime datetime_add datetime_diff datetime_sub
datetime_trunc div ends_with format_date format_timestamp generate_date_array if ifnull initcap json_value last_day
logical_and logical_or max_by min_by parse_date regexp_contains regexp_extract safe_divide split starts_with string_agg
strpos timestamp timestamp_add timestamp_diff timestamp_sub timestamp_trunc trunc
"""

# ClickHouse minds the letter case of most names, and a call is written in lower case. These take any.
CLICKHOUSE = f"""{STANDARD}
concat_ws corr date_diff date_trunc day hour if ifnull left length log lpad minute month now pow quantile quarter
regexp_replace right rpad substr today uniq year
"""
