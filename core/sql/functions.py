"""Every built-in function, sorted into those that only compute and those that are denied.

A name on neither list may be a macro that reads any table, so it is refused too. The denied lists are glob patterns.
They name what reaches files, the catalog, settings or the engine's insides, and only decide how a refusal is worded.
A test fails when an engine has a function that is on neither list.
"""

# From duckdb_functions(), and the few that DuckDB's parser handles by itself, such as coalesce.
DUCKDB = """
abs acos acosh add age aggregate ago any_value apply approx_count_distinct approx_quantile approx_top_k arbitrary
arg_max arg_max_null arg_max_nulls_last arg_min arg_min_null arg_min_nulls_last argmax argmin array array_agg array_aggr
array_aggregate array_append array_apply array_cat array_concat array_contains array_cosine_distance
array_cosine_similarity array_cross_product array_distance array_distinct array_dot_product array_extract array_filter
array_grade_up array_has array_has_all array_has_any array_indexof array_inner_product array_intersect array_length
array_negative_dot_product array_negative_inner_product array_pop_back array_pop_front array_position array_prepend
array_push_back array_push_front array_reduce array_resize array_reverse array_reverse_sort array_select array_slice
array_sort array_to_json array_to_string array_to_string_comma_default array_transform array_unique array_value
array_where array_zip ascii asin asinh assert_true atan atan2 atanh avg bar base64 bin binom bit_and bit_count
bit_length bit_or bit_position bit_xor bitstring bitstring_agg bitstring_byte_comparable bool_and bool_or
can_cast_implicitly cardinality cast_to_type cbrt ceil ceiling century char_length character_length chr coalesce columns
concat concat_ws constant_or_null contains corr cos cosh cot count count_if count_star countif covar_pop covar_samp
create_sort_key cume_dist current_date current_localtime current_localtimestamp damerau_levenshtein date date_add
date_diff date_part date_sub date_trunc datediff datepart datesub datetrunc day dayname dayofmonth dayofweek dayofyear
days_in_month decade decimal_average decimal_division decode degrees dense_rank divide editdist3 element_at encode
ends_with entropy enum_code enum_first enum_last enum_range enum_range_boundary epoch epoch_ms epoch_ns epoch_us
equi_width_bins era error even exp factorial favg fdiv fill filter first first_value flatten floor fmod format
format_bytes formatreadabledecimalsize formatreadablesize from_base64 from_binary from_hex from_json from_json_strict
fsum gamma gcd gen_random_uuid generate_series generate_subscripts geomean geometric_mean get_bit get_current_time
get_current_timestamp get_type grade_up greatest greatest_common_divisor group_concat grouping grouping_id hamming hash
hex histogram histogram_exact hive_partition_component hour icu_sort_key if ifnull ilike_escape instr invoke
is_histogram_other_bin isfinite isinf isnan isodow isoyear jaccard jaro_similarity jaro_winkler_similarity json
json_array json_array_length json_contains json_deep_merge json_exists json_extract json_extract_path
json_extract_path_text json_extract_string json_group_array json_group_object json_group_structure json_insert json_keys
json_merge_patch json_merge_patch_diff json_normalize json_object json_pretty json_quote json_remove json_replace
json_set json_strip_nulls json_structure json_transform json_transform_strict json_type json_valid json_value julian
kahan_sum kurtosis kurtosis_pop lag last last_day last_value lcase lcm lead least least_common_multiple left
left_grapheme len length length_grapheme levenshtein lgamma like_escape list list_aggr list_aggregate list_any_value
list_append list_apply list_approx_count_distinct list_avg list_bit_and list_bit_or list_bit_xor list_bool_and
list_bool_or list_cat list_concat list_contains list_cosine_distance list_cosine_similarity list_count list_distance
list_distinct list_dot_product list_element list_entropy list_extract list_filter list_first list_grade_up list_has
list_has_all list_has_any list_histogram list_indexof list_inner_product list_intersect list_kurtosis list_kurtosis_pop
list_last list_mad list_max list_median list_min list_mode list_negative_dot_product list_negative_inner_product
list_pack list_position list_prepend list_product list_reduce list_resize list_reverse list_reverse_sort list_select
list_sem list_skewness list_slice list_sort list_stddev_pop list_stddev_samp list_string_agg list_sum list_transform
list_unique list_value list_var_pop list_var_samp list_where list_zip listagg ln log log10 log2 lower lpad ltrim lttb
mad make_date make_time make_timestamp make_timestamp_ms make_timestamp_ns make_timestamptz map map_concat map_contains
map_contains_entry map_contains_value map_entries map_extract map_extract_value map_from_entries map_keys map_values max
max_by md5 md5_number md5_number_lower md5_number_upper mean median microsecond millennium millisecond min min_by minute
mismatches mod mode month monthname multiply nanosecond nextafter nfc_normalize normalized_interval not_ilike_escape
not_like_escape now nth_value ntile nullif octet_length ord overlay parse_dirname parse_dirpath parse_filename
parse_formatted_bytes parse_path path_join percent_rank percentile_cont percentile_disc pi position pow power prefix
printf product quantile quantile_cont quantile_disc quarter radians random range rank rank_dense reduce regexp_escape
regexp_extract regexp_extract_all regexp_full_match regexp_matches regexp_replace regexp_split_to_array
regexp_split_to_table regr_avgx regr_avgy regr_count regr_intercept regr_r2 regr_slope regr_sxx regr_sxy regr_syy
remap_struct repeat replace replace_type reservoir_quantile reverse right right_grapheme round round_even roundbankers
row row_number row_to_json rpad rtrim second sem set_bit sha1 sha256 sign signbit sin sinh skewness split split_part
sqrt st_asbinary st_asgeojson st_astext st_aswkb st_aswkt st_crs st_geomfromgeojson st_geomfromwkb st_intersects_extent
starts_with stddev stddev_pop stddev_samp str_split str_split_regex strftime string_agg string_split string_split_regex
string_to_array strip_accents strlen strpos strptime struct_concat struct_contains struct_extract struct_extract_at
struct_has struct_indexof struct_insert struct_keys struct_pack struct_position struct_update struct_values substr
substring substring_grapheme subtract suffix sum sum_no_overflow sumkahan switch tan tanh time_bucket
timetz_byte_comparable timezone timezone_hour timezone_minute to_base to_base64 to_binary to_centuries to_days
to_decades to_hex to_hours to_json to_microseconds to_millennia to_milliseconds to_minutes to_months to_quarters
to_seconds to_timestamp to_weeks to_years today transaction_timestamp translate trim trunc try try_strptime typeof ucase
unbin unhex unicode union_extract union_tag union_value unlist unnest unpack unpivot_list upper url_decode url_encode
uuid uuid_extract_timestamp uuid_extract_version uuidv4 uuidv7 var_pop var_samp variance variant_array_length
variant_bytes_to_variant variant_comparator variant_contains variant_exists variant_extract variant_extract_string
variant_group_array variant_group_object variant_keys variant_normalize variant_to_parquet_variant variant_type
variant_typeof vertex_extract wavg week weekday weekofyear weighted_avg xor year yearweek
"""

DUCKDB_TABLES = "generate_series json_each json_tree range repeat unnest"

DUCKDB_DENIED = """
*_external_resource* *_grammar_extension *_logging *_profiling *_scan *checkpoint __* alias arrow_scan_dumb
col_description collate_* combine combine_aggr current_catalog current_connection_id current_database current_query
current_query_id current_role current_schema current_schemas current_setting current_transaction_id current_user currval
duckdb_* finalize format_pg_type format_type get_block_size getvariable glob has_*_privilege histogram_values
icu_calendar_names icu_collate_* in_search_path index_key inet_* json_copy_* json_deserialize_sql
json_execute_serialized_sql json_serialize_* make_type map_to_pg_oid map_type_id_to_pg_oid nextval obj_description
parquet_* parse_duckdb_log_message pg_* pragma_* python_* query query_table read_* repeat_row session_user setseed
setval shobj_description sleep_ms sniff_csv st_setcrs stats summary test_* to_aggregate_state truncate_duckdb_logs
txid_current user vector_type version which_secret write_log
"""

# From PRAGMA function_list, with those that later versions add.
SQLITE = """
abs acos acosh asin asinh atan atan2 atanh avg ceil ceiling char coalesce concat concat_ws cos cosh count cume_dist
current_date current_time current_timestamp date datetime degrees dense_rank exp first_value floor format glob
group_concat hex if ifnull iif instr json json_array json_array_insert json_array_length json_error_position
json_extract json_group_array json_group_object json_insert json_object json_patch json_pretty json_quote json_remove
json_replace json_set json_type json_valid jsonb jsonb_array jsonb_array_insert jsonb_extract jsonb_group_array
jsonb_group_object jsonb_insert jsonb_object jsonb_patch jsonb_remove jsonb_replace jsonb_set julianday lag last_value
lead length like likelihood likely ln log log10 log2 lower ltrim max median min mod nth_value ntile nullif octet_length
percent_rank percentile percentile_cont percentile_disc pi pow power printf quote radians random randomblob rank replace
round row_number rtrim sign sin sinh soundex sqrt strftime string_agg substr substring sum tan tanh time timediff total
trim trunc typeof unhex unicode unistr unistr_quote unixepoch unlikely upper zeroblob
"""

SQLITE_TABLES = "json_each json_tree"

SQLITE_DENIED = """
bm25 changes fts* geopoly_* highlight last_insert_rowid load_extension match matchinfo offsets optimize pragma_*
readfile rtree* snippet sqlite_* subtype total_changes writefile
"""

# In any dialect, these make one row of many. So do those that are parsed as an `exp.AggFunc`.
AGGREGATES = """
any_value approx_count_distinct approx_distinct approx_most_frequent approx_percentile approx_quantile approx_quantiles
approx_top_k arbitrary arg_max arg_max_null arg_max_nulls_last arg_min arg_min_null arg_min_nulls_last argmax argmin
array_agg bit_and bit_or bit_xor bitstring_agg bool_and bool_or collect_list collect_set corr count_if count_star
countif covar_pop covar_samp decimal_average entropy every favg first fsum geomean geometric_mean group_concat histogram
histogram_exact json_agg json_arrayagg json_group_array json_group_object json_group_structure json_object_agg
json_objectagg jsonb_agg jsonb_group_array jsonb_group_object jsonb_object_agg kahan_sum kurtosis kurtosis_pop last list
listagg logical_and logical_or lttb mad map_agg max_by mean median min_by percentile percentile_approx product quantile
quantile_cont quantile_disc regr_avgx regr_avgy regr_count regr_intercept regr_r2 regr_slope regr_sxx regr_sxy regr_syy
reservoir_quantile sem skewness std stddev stddev_pop stddev_samp string_agg sum_no_overflow sumkahan total uniq var_pop
var_samp variance variant_group_array variant_group_object wavg weighted_avg
"""

MAKING_ROWS = """
generate_subscripts jsonb_array_elements jsonb_array_elements_text jsonb_object_keys regexp_split_to_table unlist unnest
"""
