-- A made-up seller of business software, from 40 months ago up to today. A day always builds the same rows.
CREATE TEMP MACRO chance(topic, seed) AS (md5_number_lower(concat(topic, '/', seed)) % 1000003)::DOUBLE / 1000003;
CREATE TEMP MACRO one_of(topic, seed, options) AS options[1 + trunc(chance(topic, seed) * len(options))::INT];
CREATE TEMP MACRO launch() AS (date_trunc('month', current_date) - INTERVAL 40 MONTH)::DATE;

CREATE TABLE Territory (Id INTEGER PRIMARY KEY, Name VARCHAR, Theater VARCHAR);
INSERT INTO Territory VALUES
  (1, 'US East', 'Americas'), (2, 'US West', 'Americas'), (3, 'Nordics', 'EMEA'),
  (4, 'DACH', 'EMEA'), (5, 'Iberia', 'EMEA'), (6, 'ANZ', 'APAC');

CREATE TABLE Edition (Id INTEGER PRIMARY KEY, Name VARCHAR, SeatPrice DECIMAL(8, 2));
INSERT INTO Edition VALUES (1, 'Starter', 11.5), (2, 'Team', 23.75), (3, 'Business', 41.2), (4, 'Enterprise', 68.9);

-- Every 23rd account is the company's own. Some accounts have no territory, industry or lead source.
CREATE TABLE Account (
  Id INTEGER PRIMARY KEY, Name VARCHAR, TerritoryId INTEGER, EditionId INTEGER, Industry VARCHAR,
  LeadSource VARCHAR, Employees INTEGER, IsInternal BOOLEAN, SignedOn DATE, ChurnedOn DATE
);
INSERT INTO Account
WITH drawn AS (
  SELECT n,
    launch() + trunc((n - 1) / 400 * (current_date - launch()))::INT AS signed,
    signed + 70 + trunc(chance('stay', n) * 600)::INT AS leaves
  FROM range(1, 401) numbers(n)
)
SELECT n,
  concat_ws(' ',
    ['Basalt', 'Cobalt', 'Driftwood', 'Ember', 'Fjord', 'Gossamer', 'Halyard', 'Isobar', 'Juniper', 'Keystone',
     'Lichen', 'Monsoon', 'Nimbus', 'Obsidian', 'Pumice', 'Quartz', 'Riptide', 'Solstice', 'Tundra', 'Umber'][1 + n % 20],
    ['Arch', 'Bay', 'Cove', 'Dell', 'Field', 'Gate', 'Hollow', 'Isle', 'Junction', 'Knoll',
     'Ledge', 'Mesa', 'Notch', 'Orchard', 'Pier', 'Quay', 'Ridge', 'Spire', 'Trail', 'Vale'][1 + (n // 20 + n) % 20]),
  one_of('territory', n, [1, 1, 1, 2, 2, 3, 3, 4, 4, 4, 5, 6, 6, NULL]),
  one_of('edition', n, [1, 1, 2, 2, 2, 3, 3, 4]),
  one_of('industry', n, ['Retail', 'Retail', 'Healthcare', 'Education', 'Manufacturing', 'Finance', NULL]),
  one_of('lead', n, ['Inbound', 'Inbound', 'Outbound', 'Partner', 'Event', NULL]),
  8 + trunc(pow(chance('staff', n), 3) * 2400)::INT,
  n % 23 = 0,
  signed,
  CASE WHEN chance('churn', n) < 0.34 AND leaves <= current_date THEN leaves END
FROM drawn;

CREATE TEMP TABLE habits AS
SELECT Id, SignedOn, ChurnedOn, 150 + 9000 * pow(chance('heavy', Id), 3) AS daily_calls,
  CASE WHEN IsInternal THEN 0.16 ELSE 0.006 + 0.1 * pow(chance('needy', Id), 2) END AS ticket_rate
FROM Account;

CREATE TEMP TABLE account_days AS
SELECT Id AS account, launch() + n::INT AS on_day, concat(Id, '-', n) AS seed, ticket_rate, daily_calls
FROM habits, range(1260) numbers(n)
WHERE on_day BETWEEN SignedOn AND coalesce(ChurnedOn - 1, current_date);

CREATE TEMP TABLE account_months AS
SELECT a.Id AS account, m.first_day, m.last_seen, concat(a.Id, '-', date_diff('month', launch(), m.first_day)) AS seed,
  greatest(2, round((4 + sqrt(a.Employees) * (0.5 + chance('reach', a.Id)))
    * (1 + date_diff('month', a.SignedOn, m.first_day) * (chance('growth', a.Id) * 0.05 - 0.012))))::INT AS seats,
  round(seats * e.SeatPrice * (1 - 0.2 * chance('discount', a.Id)), 2) AS fee
FROM (
  SELECT account, date_trunc('month', on_day)::DATE AS first_day, max(on_day) AS last_seen FROM account_days GROUP BY ALL
) m
JOIN Account a ON a.Id = m.account
JOIN Edition e ON e.Id = a.EditionId;

-- One row for each live account at a month's end. The current month's row is dated today.
CREATE TABLE SubscriptionSnapshot (
  AccountId INTEGER, TakenOn DATE, Seats INTEGER, MonthlyFee DECIMAL(12, 2), PRIMARY KEY (AccountId, TakenOn)
);
INSERT INTO SubscriptionSnapshot
SELECT account, last_seen, seats, fee FROM account_months
WHERE last_seen = least(last_day(first_day), current_date) ORDER BY 2, 1;

CREATE TEMP TABLE bills AS
SELECT 5000 + row_number() OVER (ORDER BY issued, account) AS invoice, *
FROM (
  SELECT m.*, m.first_day + (least(day(a.SignedOn), 28) - 1)::INT AS issued
  FROM account_months m JOIN Account a ON a.Id = m.account
)
WHERE issued <= last_seen;

CREATE TABLE InvoiceLine (
  InvoiceId INTEGER, LineNumber INTEGER, Product VARCHAR, Amount DECIMAL(12, 2), PRIMARY KEY (InvoiceId, LineNumber)
);
INSERT INTO InvoiceLine
SELECT invoice, 1, 'Subscription', fee FROM bills
UNION ALL
SELECT invoice, n,
  one_of('product', concat(seed, '-', n), ['API overage', 'API overage', 'Storage', 'Storage', 'Training', NULL]),
  round(20 + fee * 0.3 * chance('extra', concat(seed, '-', n)), 2)
FROM bills, range(2, 4) numbers(n) WHERE chance('has extra', concat(seed, '-', n)) < 0.3
ORDER BY 1, 2;

CREATE TABLE Invoice (
  Id INTEGER PRIMARY KEY, AccountId INTEGER, IssuedOn DATE, DueOn DATE, PaidOn DATE,
  Status VARCHAR, PaymentMethod VARCHAR, Total DECIMAL(12, 2)
);
INSERT INTO Invoice
WITH settled AS (
  SELECT *, issued + trunc(pow(chance('delay', seed), 2) * 65)::INT AS pays,
    CASE WHEN chance('void', seed) < 0.05 THEN 'Void'
      WHEN pays > current_date OR chance('unpaid', seed) < 0.02 THEN 'Open' ELSE 'Paid' END AS state
  FROM bills
)
SELECT invoice, account, issued, issued + 30, CASE WHEN state = 'Paid' THEN pays END, state,
  CASE WHEN state = 'Paid' THEN one_of('method', account, ['Card', 'Card', 'Wire', 'Direct debit']) END,
  (SELECT sum(Amount) FROM InvoiceLine WHERE InvoiceId = invoice)
FROM settled ORDER BY 1;

-- Every 13th account never writes in, and the company's own write in most. No time is later than today's midnight.
CREATE TABLE Ticket (
  Id INTEGER PRIMARY KEY, AccountId INTEGER, OpenedAt TIMESTAMP, ResolvedAt TIMESTAMP, Priority VARCHAR,
  Channel VARCHAR, Topic VARCHAR, FirstReplyMinutes INTEGER, Satisfaction INTEGER
);
INSERT INTO Ticket
WITH raised AS (
  SELECT *, least(on_day + to_minutes(trunc(chance('opened', seed) * 1440)::INT), current_date::TIMESTAMP) AS opened,
    opened + to_minutes(260 + trunc(pow(chance('work', seed), 3) * 16000)::INT) AS closes,
    closes < current_date AND chance('stuck', seed) > 0.015 AS is_resolved
  FROM account_days
  WHERE account % 13 <> 0 AND chance('ticket', seed) < ticket_rate
)
SELECT row_number() OVER (ORDER BY opened, account), account, opened, CASE WHEN is_resolved THEN closes END,
  one_of('priority', seed, ['P1', 'P2', 'P2', 'P3', 'P3', 'P3', 'P4', 'P4']),
  one_of('channel', seed, ['Email', 'Email', 'Chat', 'Chat', 'Phone']),
  one_of('topic', seed, ['Billing', 'Bug', 'Bug', 'How-to', 'How-to', 'Login', NULL]),
  2 + trunc(pow(chance('reply', seed), 3) * 250)::INT,
  CASE WHEN is_resolved AND chance('surveyed', seed) < 0.55
    THEN 5 - trunc(pow(chance('score', seed), 1.5 + account % 4) * 5)::INT END
FROM raised;

-- A day without use has no row. Every 19th account never starts, and every 17th fell silent 50 days ago.
CREATE TABLE DailyUsage (AccountId INTEGER, UsedOn DATE, ApiCalls INTEGER, ReportsRun INTEGER);
INSERT INTO DailyUsage
SELECT account, on_day, trunc(daily_calls * (0.4 + chance('calls', seed))),
  trunc(chance('reports', seed) * 14)
FROM account_days
WHERE account % 19 <> 0 AND NOT (account % 17 = 0 AND on_day > current_date - 50)
  AND chance('used', seed) < CASE WHEN isodow(on_day) > 5 THEN 0.12 ELSE 0.45 END
ORDER BY 2, 1;
