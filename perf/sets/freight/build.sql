-- A made-up road haulier whose tables were loaded from several systems and never cleaned.
-- The comments give the answers away: show this file to nobody who is to answer the questions.
CREATE TEMP MACRO chance(topic, seed) AS (md5_number_lower(concat(topic, '/', seed)) % 1000003)::DOUBLE / 1000003;
CREATE TEMP MACRO one_of(topic, seed, options) AS options[1 + trunc(chance(topic, seed) * len(options))::INT];
CREATE TEMP MACRO opening() AS (date_trunc('year', current_date) - INTERVAL 2 YEAR)::DATE;
CREATE TEMP MACRO any_day(topic, seed) AS opening() + trunc(chance(topic, seed) * (current_date - opening()))::INT;
CREATE TEMP MACRO any_depot(seed) AS one_of('depot', seed, ['Antwerp', 'Antwerp', 'Lyon', 'Poznan', 'Verona']);

-- Customers 121 to 140 are second records of 1 to 20, and xref points back. The last six are tests, with no shipments.
CREATE TABLE customers (customer_id INTEGER PRIMARY KEY, name VARCHAR, sector VARCHAR, credit_limit INTEGER, xref INTEGER);
INSERT INTO customers
WITH named AS (
  SELECT n, CASE WHEN n > 120 THEN n - 120 ELSE n END AS firm,
    concat_ws(' ',
      ['Anvil', 'Bobbin', 'Crate', 'Dynamo', 'Easel', 'Flint', 'Girder', 'Hinge', 'Ingot', 'Jigsaw', 'Kiln', 'Lathe'][1 + firm % 12],
      ['Works', 'Supply', 'Trading', 'Goods', 'Depot', 'Imports', 'Exports', 'Group', 'Union', 'Stores'][1 + firm // 12 % 10]) AS title
  FROM range(1, 141) numbers(n)
)
SELECT n, CASE WHEN n > 120 THEN upper(title) || ' (DUP)' ELSE title END,
  one_of('sector', firm, ['Food', 'Food', 'Chemicals', 'Furniture', 'Machinery', 'Textiles', 'n/a', '', '-', NULL]),
  CASE WHEN chance('unlimited', firm) < 0.1 THEN 999999999 ELSE 500 * (10 + trunc(chance('limit', firm) * 90)) END,
  CASE WHEN n > 120 THEN firm END
FROM named
UNION ALL
SELECT n, concat('ZZ TEST ', n - 140, ' - do not use'), 'Food', 1, NULL FROM range(141, 147) numbers(n);

CREATE TEMP TABLE loads AS
SELECT n, any_day('booked', n) AS booked, 1 + trunc(pow(chance('customer', n), 1.8) * 120)::INT AS firm,
  booked + 1 + trunc(pow(chance('transit', n), 2) * 8)::INT AS ends,
  CASE WHEN ends > current_date THEN 2 ELSE one_of('fate', n, [5, 5, 5, 5, 5, 5, 5, 5, 5, 8, 8, 8, 8, 3, 3, 7, 4]) END AS state,
  round(30 + pow(chance('mass', n), 2) * 3900, 1) AS kilos,
  round(70 + kilos * 0.21 + chance('price', n) * 240, 2) AS euros,
  one_of('system', n, ['TMS', 'TMS', 'EDI']) AS origin,
  one_of('unit', n, ['kg', 'kg', 'kg', 'KG', 'lb', 'LBS', 't']) AS unit
FROM range(1, 9001) numbers(n);

-- Only the odd remark tells what a status means, and both 5 and 8 are delivered. EDI sends its charges in cents.
-- An open shipment closes on 1900-01-01. One shipment in twelve was loaded again in a later batch.
CREATE TABLE shipments (
  shipment_no VARCHAR, customer_id INTEGER, depot VARCHAR, booked_on DATE, closed_on DATE, status INTEGER, remark VARCHAR,
  destination VARCHAR, hazardous VARCHAR, weight DOUBLE, uom VARCHAR, charge DECIMAL(12, 2), src VARCHAR, batch INTEGER
);
INSERT INTO shipments
SELECT concat('S', 40000 + n), CASE WHEN firm <= 20 AND chance('record', n) < 0.4 THEN firm + 120 ELSE firm END,
  any_depot(n), booked, CASE WHEN state = 2 THEN DATE '1900-01-01' ELSE ends END, state,
  CASE WHEN chance('remark', n) < 0.15 THEN CASE state
    WHEN 2 THEN 'on the road' WHEN 3 THEN 'cancelled before pickup' WHEN 4 THEN 'lost, search closed'
    WHEN 5 THEN 'delivered, signed for' WHEN 7 THEN 'refused, returned to sender' WHEN 8 THEN 'delivered, left at dock' END END,
  one_of('country', n, ['DE', 'DE', 'de', 'Germany', 'Deutschland', 'FR', 'FR', 'France', 'FR ', 'NL', 'Netherlands',
    'Holland', 'ES', 'Spain', 'AT', 'Austria']),
  CASE WHEN chance('hazard', n) < 0.14 THEN one_of('yes', n, ['Y', 'yes', '1']) ELSE one_of('no', n, ['N', 'no', '0']) END,
  CASE lower(unit) WHEN 'kg' THEN kilos WHEN 't' THEN round(kilos / 1000, 3) ELSE round(kilos / 0.45359237) END, unit,
  CASE WHEN origin = 'EDI' THEN euros * 100 ELSE euros END, origin, (booked - opening()) // 7 + copy_no
FROM loads, range(2) copies(copy_no) WHERE copy_no = 0 OR chance('again', n) < 1 / 12
ORDER BY 14, 1;

CREATE TABLE fx (currency VARCHAR PRIMARY KEY, per_eur DECIMAL(8, 4));
INSERT INTO fx VALUES ('EUR', 1), ('PLN', 4.25), ('GBP', 0.85);

-- Each change to a claim adds a row, and the highest seq stands. Dates are text in two forms.
-- Only outcome K is ever paid. X is turned down and has a reason, and W is waiting.
CREATE TABLE claims (
  claim_no INTEGER, seq INTEGER, shipment_no VARCHAR, filed VARCHAR, amount DECIMAL(12, 2), ccy VARCHAR,
  outcome VARCHAR, paid_on DATE, note VARCHAR
);
INSERT INTO claims
WITH raised AS (
  SELECT n, ends + 2 AS filed_on, 1 + trunc(chance('changes', n) * 3)::INT AS changes,
    one_of('currency', n, ['EUR', 'EUR', 'EUR', 'PLN', 'GBP']) AS currency,
    CASE WHEN filed_on + 20 > current_date THEN 'W' ELSE one_of('outcome', n, ['K', 'K', 'K', 'X', 'X', 'W']) END AS verdict
  FROM loads WHERE state <> 3 AND ends + 2 <= current_date AND chance('claim', n) < 0.08
)
SELECT 700000 + n, step, concat('S', 40000 + n),
  CASE WHEN chance('form', n) < 0.4 THEN strftime(filed_on, '%d/%m/%Y') ELSE filed_on::VARCHAR END,
  round((90 + chance('damage', n) * 1700) * (1.15 - 0.15 * step) * per_eur, 2), currency,
  CASE WHEN step = changes THEN verdict ELSE 'W' END,
  CASE WHEN step = changes AND verdict = 'K' THEN filed_on + 20 END,
  CASE WHEN step = changes AND verdict = 'X' THEN one_of('reason', n, ['declined: poor packing', 'declined: filed late', NULL]) END
FROM raised JOIN fx USING (currency), range(1, 4) steps(step) WHERE step <= changes ORDER BY 1, 2;

-- A truck that moved depot has a row for each stay. The current stay ends on 9999-12-31; a sold truck has none such.
CREATE TABLE trucks (plate VARCHAR, depot VARCHAR, make_year INTEGER, from_date DATE, to_date DATE);
INSERT INTO trucks
SELECT concat('HX-', 200 + n), any_depot(concat('truck', n, '-', stay)),
  (year(opening()) - 1 - trunc(chance('age', n) * 9)::INT) % CASE WHEN n % 4 = 0 THEN 100 ELSE 10000 END,
  opening() + CASE WHEN stay = 1 THEN 0 ELSE 200 + n::INT END,
  CASE WHEN stay = 1 AND n % 3 = 0 THEN opening() + 199 + n::INT
    WHEN n % 10 = 0 THEN current_date - 1 ELSE DATE '9999-12-31' END
FROM range(1, 49) numbers(n), range(1, 3) stays(stay) WHERE stay = 1 OR n % 3 = 0 ORDER BY 1, 4;

-- The card company spells plates three ways and writes some costs with a decimal comma.
-- Products 11 and 14 are diesel. A row of type R takes back the purchase with the same receipt, but is not negative.
CREATE TABLE fuel_card (
  receipt INTEGER, type VARCHAR, plate VARCHAR, bought_on DATE, product INTEGER, litres DECIMAL(8, 1), cost VARCHAR, memo VARCHAR
);
INSERT INTO fuel_card
WITH bought AS (
  SELECT n, one_of('product', n, [11, 11, 11, 14, 30]) AS code,
    round(CASE WHEN code = 30 THEN 20 ELSE 180 END * (1 + chance('fill', n)), 1) AS volume,
    printf('%.2f', volume * CASE code WHEN 11 THEN 1.58 WHEN 14 THEN 1.74 ELSE 0.8 END * (0.95 + chance('pump', n) / 10)) AS paid
  FROM range(1, 5001) numbers(n)
)
SELECT 80000 + n, entry, concat(one_of('plate', n, ['HX-', 'HX-', 'HX', 'hx ']), 201 + trunc(chance('truck', n) * 48)::INT),
  any_day('fuelled', n), code, volume, CASE WHEN chance('comma', n) < 0.35 THEN replace(paid, '.', ',') ELSE paid END,
  CASE WHEN chance('memo', concat(n, entry)) > 0.25 THEN NULL WHEN entry = 'R' THEN 'reversal, charged in error'
    WHEN code = 11 THEN 'Diesel B7' WHEN code = 14 THEN 'Diesel premium' ELSE 'AdBlue' END
FROM bought, (VALUES ('P'), ('R')) entries(entry) WHERE entry = 'P' OR chance('reversed', n) < 0.05 ORDER BY 1, 2;

-- Sensors of model QF2 report Fahrenheit. Any sensor writes -999 when it fails.
CREATE TABLE cold_room_readings (room VARCHAR, sensor_model VARCHAR, read_on DATE, slot INTEGER, temperature DOUBLE);
INSERT INTO cold_room_readings
WITH taken AS (
  SELECT r, d, slot, concat_ws('-', r, d, slot) AS seed, round(2 + r * 0.3 + pow(chance('warmth', seed), 4) * (8 - r * 0.4), 1) AS celsius
  FROM range(1, 7) rooms(r), range(1100) days(d), range(1, 5) slots(slot)
  WHERE opening() + d::INT < current_date
)
SELECT concat('CR', r), CASE WHEN r IN (2, 5) THEN 'QF2' ELSE 'LM9' END, opening() + d::INT, slot,
  CASE WHEN chance('fault', seed) < 0.03 THEN -999 WHEN r IN (2, 5) THEN round(celsius * 1.8 + 32, 2) ELSE celsius END
FROM taken ORDER BY 3, 4, 1;

-- A spreadsheet, with a row for all depots in each month. Poznan's figures are in thousands.
CREATE TABLE targets (month DATE, depot VARCHAR, revenue_target DECIMAL(12, 2));
INSERT INTO targets
WITH planned AS (
  SELECT (opening() + to_months(m::INT))::DATE AS first_day, depot,
    100 * round(CASE WHEN depot = 'Antwerp' THEN 480 ELSE 240 END * (0.85 + 0.3 * chance(depot, m))) AS euros
  FROM range(36) months(m), (VALUES ('Antwerp'), ('Lyon'), ('Poznan'), ('Verona')) depots(depot)
)
SELECT first_day, depot, CASE WHEN depot = 'Poznan' THEN euros / 1000 ELSE euros END FROM planned
UNION ALL
SELECT first_day, 'ALL', sum(euros) FROM planned GROUP BY 1
ORDER BY 1, 2;
