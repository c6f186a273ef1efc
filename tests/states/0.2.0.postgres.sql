CREATE TABLE alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE analyses (
    id bigint NOT NULL,
    space text NOT NULL,
    author text NOT NULL,
    lens json,
    report text NOT NULL
);
CREATE SEQUENCE analyses_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE analyses_id_seq OWNED BY analyses.id;
CREATE TABLE answers (
    id bigint NOT NULL,
    conversation text NOT NULL,
    space text NOT NULL,
    asker text NOT NULL,
    question text NOT NULL,
    regenerates bigint,
    status text NOT NULL,
    revision integer,
    finished boolean NOT NULL,
    tokens integer NOT NULL,
    seconds double precision,
    created_at double precision NOT NULL,
    ran_at double precision,
    lens json,
    origin text NOT NULL,
    author text,
    note text NOT NULL,
    verdict text NOT NULL,
    reviewer text,
    stop boolean NOT NULL,
    ups integer NOT NULL,
    downs integer NOT NULL,
    rating text NOT NULL,
    flagged boolean NOT NULL,
    text text NOT NULL,
    sql text,
    research text,
    outcome text,
    expired boolean NOT NULL,
    scheduled bigint
);
CREATE SEQUENCE answers_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE answers_id_seq OWNED BY answers.id;
CREATE TABLE audit (
    id bigint NOT NULL,
    space text NOT NULL,
    person text NOT NULL,
    purpose text NOT NULL,
    sql text NOT NULL,
    created_at double precision NOT NULL
);
CREATE SEQUENCE audit_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE audit_id_seq OWNED BY audit.id;
CREATE TABLE choices (
    person text NOT NULL,
    channel text NOT NULL,
    space text NOT NULL
);
CREATE TABLE citations (
    conversation text NOT NULL,
    analysis bigint NOT NULL
);
CREATE TABLE comments (
    id bigint NOT NULL,
    answer bigint NOT NULL,
    author text NOT NULL,
    text text NOT NULL,
    created_at double precision NOT NULL
);
CREATE SEQUENCE comments_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE comments_id_seq OWNED BY comments.id;
CREATE TABLE conversations (
    id text NOT NULL,
    space text NOT NULL,
    owner text NOT NULL,
    title text NOT NULL,
    private boolean NOT NULL,
    crowded boolean NOT NULL,
    created_at double precision NOT NULL
);
CREATE TABLE evidence (
    trial bigint NOT NULL,
    created_at double precision NOT NULL,
    reason text NOT NULL,
    shown text NOT NULL
);
CREATE TABLE inbox (
    key text NOT NULL,
    channel text NOT NULL,
    thread text,
    said json,
    chooser text,
    moved_to text,
    created_at double precision NOT NULL
);
CREATE TABLE jobs (
    id bigint NOT NULL,
    kind text NOT NULL,
    payload json NOT NULL,
    key text,
    lane text,
    "position" double precision NOT NULL,
    priority integer NOT NULL,
    lease text,
    attempts integer NOT NULL,
    due_at double precision NOT NULL
);
CREATE SEQUENCE jobs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE jobs_id_seq OWNED BY jobs.id;
CREATE TABLE messages (
    key text NOT NULL,
    kind text NOT NULL,
    subject json NOT NULL,
    conversation text,
    space text,
    confidential boolean NOT NULL,
    channel text NOT NULL,
    thread text,
    only_for text,
    ts text,
    lands_by double precision,
    version integer NOT NULL,
    sent_version integer NOT NULL,
    files json NOT NULL,
    created_at double precision NOT NULL
);
CREATE TABLE periods (
    key text NOT NULL
);
CREATE TABLE profiles (
    space text NOT NULL,
    lens text NOT NULL,
    profile text NOT NULL
);
CREATE TABLE proposals (
    id bigint NOT NULL,
    space text NOT NULL,
    analysis bigint,
    author text NOT NULL,
    lens json,
    state text NOT NULL,
    revision integer,
    body text NOT NULL
);
CREATE SEQUENCE proposals_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE proposals_id_seq OWNED BY proposals.id;
CREATE TABLE ratings (
    answer bigint NOT NULL,
    person text NOT NULL,
    space text NOT NULL,
    up boolean NOT NULL,
    complaint text NOT NULL,
    created_at double precision NOT NULL
);
CREATE TABLE reviews (
    id bigint NOT NULL,
    answer bigint NOT NULL,
    space text NOT NULL,
    requester text NOT NULL,
    state text NOT NULL,
    manager text,
    reminded boolean NOT NULL,
    created_at double precision NOT NULL
);
CREATE SEQUENCE reviews_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE reviews_id_seq OWNED BY reviews.id;
CREATE TABLE revisions (
    space text NOT NULL,
    number integer NOT NULL,
    spec json NOT NULL,
    accepted_columns json NOT NULL,
    author text NOT NULL,
    note text NOT NULL,
    created_at double precision NOT NULL
);
CREATE TABLE runs (
    id bigint NOT NULL,
    space text NOT NULL,
    revision integer NOT NULL,
    author text NOT NULL,
    model text,
    status text NOT NULL,
    reason text NOT NULL,
    lens json,
    is_subset boolean NOT NULL,
    is_experiment boolean NOT NULL,
    started_at double precision NOT NULL,
    queued boolean NOT NULL,
    created_at double precision NOT NULL
);
CREATE SEQUENCE runs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE runs_id_seq OWNED BY runs.id;
CREATE TABLE scheduled (
    id bigint NOT NULL,
    space text NOT NULL,
    owner text NOT NULL,
    dm text NOT NULL,
    title text NOT NULL,
    day text NOT NULL,
    "time" text NOT NULL,
    channel text,
    "only" text NOT NULL,
    answer bigint NOT NULL,
    conversation text NOT NULL,
    private boolean NOT NULL,
    query text NOT NULL,
    sql text NOT NULL,
    lens json,
    fingerprint text,
    failing boolean NOT NULL,
    due_at double precision NOT NULL
);
CREATE SEQUENCE scheduled_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE scheduled_id_seq OWNED BY scheduled.id;
CREATE TABLE spaces (
    name text NOT NULL,
    revision integer NOT NULL,
    synced_revision integer NOT NULL,
    suspended json NOT NULL
);
CREATE TABLE trials (
    id bigint NOT NULL,
    run bigint NOT NULL,
    benchmark text NOT NULL,
    question text NOT NULL,
    mode text NOT NULL,
    is_example boolean NOT NULL,
    grade text,
    first_grade text,
    graded_by text,
    marked_at double precision,
    fingerprint text,
    seconds double precision,
    tokens integer,
    finished_at double precision,
    reason text NOT NULL,
    differences json NOT NULL,
    truth text NOT NULL,
    sql text
);
CREATE SEQUENCE trials_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE trials_id_seq OWNED BY trials.id;
CREATE TABLE uploads (
    id text NOT NULL,
    conversation text NOT NULL,
    answer bigint NOT NULL,
    channel text NOT NULL,
    file text NOT NULL,
    sheet text NOT NULL,
    name text NOT NULL,
    columns text NOT NULL,
    problem text NOT NULL,
    created_at double precision NOT NULL,
    parquet bytea
);
CREATE TABLE usage (
    key text NOT NULL,
    until double precision NOT NULL,
    amount bigint NOT NULL
);
ALTER TABLE ONLY analyses ALTER COLUMN id SET DEFAULT nextval('analyses_id_seq'::regclass);
ALTER TABLE ONLY answers ALTER COLUMN id SET DEFAULT nextval('answers_id_seq'::regclass);
ALTER TABLE ONLY audit ALTER COLUMN id SET DEFAULT nextval('audit_id_seq'::regclass);
ALTER TABLE ONLY comments ALTER COLUMN id SET DEFAULT nextval('comments_id_seq'::regclass);
ALTER TABLE ONLY jobs ALTER COLUMN id SET DEFAULT nextval('jobs_id_seq'::regclass);
ALTER TABLE ONLY proposals ALTER COLUMN id SET DEFAULT nextval('proposals_id_seq'::regclass);
ALTER TABLE ONLY reviews ALTER COLUMN id SET DEFAULT nextval('reviews_id_seq'::regclass);
ALTER TABLE ONLY runs ALTER COLUMN id SET DEFAULT nextval('runs_id_seq'::regclass);
ALTER TABLE ONLY scheduled ALTER COLUMN id SET DEFAULT nextval('scheduled_id_seq'::regclass);
ALTER TABLE ONLY trials ALTER COLUMN id SET DEFAULT nextval('trials_id_seq'::regclass);
INSERT INTO alembic_version VALUES ('0003');
INSERT INTO analyses VALUES (1, 'sales', 'U0EDITOR', NULL, '{"way":"debug","space":"sales","items":[],"done":true,"claims":[],"proposed":1,"unsound":0,"repeated":0,"problem":""}');
INSERT INTO answers VALUES (1, '430bec351bfb6f21', 'sales', 'U0ASKER', 'Revenue by region', NULL, 'answered', 2, true, 1418, 0.09303760528564453, 1798918159.4534962, 1798918159.5465338, NULL, 'asked', NULL, '', 'none', NULL, false, 0, 1, 'down', true, 'Of these 3 rows, revenue is highest for São Paulo (1,200.00) and lowest for South (50.25).', 'SELECT
  c.region,
  SUM(o.amount) AS revenue
FROM orders AS o
JOIN customers AS c
  ON c.id = o.customer_id
GROUP BY
  1
ORDER BY
  2 DESC', NULL, '{"status":"answered","text":"Of these 3 rows, revenue is highest for São Paulo (1,200.00) and lowest for South (50.25).","query":{"sql":"SELECT c.region, sum(o.amount) AS revenue FROM orders o JOIN customers c ON c.id = o.customer_id GROUP BY 1 ORDER BY 2 DESC","arguments":{},"example":null,"unasked_limit":null,"repairs":[],"doubts":[]},"sql":"SELECT\n  c.region,\n  SUM(o.amount) AS revenue\nFROM orders AS o\nJOIN customers AS c\n  ON c.id = o.customer_id\nGROUP BY\n  1\nORDER BY\n  2 DESC","result":{"columns":[{"name":"region","kind":"text"},{"name":"revenue","kind":"decimal"}],"rows":[["São Paulo","1200.00"],["North","310.50"],["South","50.25"]],"truncated":false},"confidence":"checked","doubts":[],"notes":[],"chart":{"kind":"bar","x":0,"measures":[1],"split":null},"suggestions":[],"reading":"Read as: total amount by region; from orders, customers.","uploads":[]}', false, NULL);
INSERT INTO answers VALUES (2, '2fb73324e71b1371', 'sales', 'U0ASKER', 'How many orders?', NULL, 'answered', 2, true, 1371, 0.030411720275878906, 1798918159.6191375, 1798918159.6495492, NULL, 'asked', NULL, '', 'none', NULL, false, 0, 0, 'none', false, 'Orders: 5.', 'SELECT
  COUNT(*) AS orders
FROM orders', NULL, '{"status":"answered","text":"Orders: 5.","query":{"sql":"SELECT count(*) AS orders FROM orders","arguments":{},"example":null,"unasked_limit":null,"repairs":[],"doubts":[]},"sql":"SELECT\n  COUNT(*) AS orders\nFROM orders","result":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[5]],"truncated":false},"confidence":"checked","doubts":[],"notes":[],"chart":null,"suggestions":[{"space":"sales","text":"How many customers do we have?"}],"reading":"Read as: count of orders; from orders.","uploads":[]}', false, NULL);
INSERT INTO answers VALUES (4, 'df18642815a0ca48', 'sales', 'U0ASKER', 'How many sales have we made?', 3, 'answered', 2, true, 629, 0.033414363861083984, 1798918159.8499467, 1798918159.883361, NULL, 'correction', 'U0MANAGER', 'Good catch.', 'none', NULL, false, 0, 0, 'none', false, 'Orders: 3.', 'SELECT
  COUNT(*) AS orders
FROM orders
WHERE
  status = ''paid''', NULL, '{"status":"answered","text":"Orders: 3.","query":{"sql":"SELECT count(*) AS orders FROM orders WHERE status = ''paid''","arguments":{},"example":null,"unasked_limit":null,"repairs":[],"doubts":null},"sql":"SELECT\n  COUNT(*) AS orders\nFROM orders\nWHERE\n  status = ''paid''","result":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[3]],"truncated":false},"confidence":"checked","doubts":[],"notes":[],"chart":null,"suggestions":[],"reading":"Read as: count of orders; from orders; where status is ''paid''.","uploads":[]}', false, NULL);
INSERT INTO answers VALUES (3, 'df18642815a0ca48', 'sales', 'U0ASKER', 'How many sales have we made?', NULL, 'answered', 2, true, 754, 0.02718377113342285, 1798918159.7048852, 1798918159.732069, NULL, 'asked', NULL, '', 'corrected', 'U0MANAGER', false, 0, 0, 'none', true, 'Orders: 5.', 'SELECT
  COUNT(*) AS orders
FROM orders', NULL, '{"status":"answered","text":"Orders: 5.","query":{"sql":"SELECT count(*) AS orders FROM orders","arguments":{},"example":null,"unasked_limit":null,"repairs":[],"doubts":["You asked about “have we made”, but the query does not filter on anything."]},"sql":"SELECT\n  COUNT(*) AS orders\nFROM orders","result":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[5]],"truncated":false},"confidence":"unsure","doubts":["You asked about “have we made”, but the query does not filter on anything."],"notes":[],"chart":null,"suggestions":[],"reading":"Read as: count of orders; from orders.","uploads":[]}', false, NULL);
INSERT INTO answers VALUES (5, '5af325edd5885aa7', 'sales', 'U0ASKER', 'How many orders are there?', NULL, 'answered', 3, true, 1402, 0.030021190643310547, 1798918159.9473128, 1798918159.977334, NULL, 'asked', NULL, '', 'requested', NULL, false, 0, 0, 'none', true, 'Orders: 5.', 'SELECT
  COUNT(*) AS orders
FROM orders', NULL, '{"status":"answered","text":"Orders: 5.","query":{"sql":"SELECT count(*) AS orders FROM orders","arguments":{},"example":null,"unasked_limit":null,"repairs":[],"doubts":[]},"sql":"SELECT\n  COUNT(*) AS orders\nFROM orders","result":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[5]],"truncated":false},"confidence":"checked","doubts":[],"notes":[],"chart":null,"suggestions":[],"reading":"Read as: count of orders; from orders.","uploads":[]}', false, NULL);
INSERT INTO answers VALUES (6, 'a3b6db193d5a2056', 'sales', 'U0ASKER', 'Why is revenue uneven?', NULL, 'answered', 3, true, 2789, 0.10348200798034668, 1798918160.0460398, 1798918160.1495218, NULL, 'asked', NULL, '', 'none', NULL, false, 0, 0, 'none', false, 'São Paulo brings in the most, at 1,200.00. [1] That comes from 1 order. [2]', NULL, '{"plan":["What is revenue by region?","How many orders are there?"],"findings":[{"question":"What is revenue by region?","outcome":{"status":"answered","text":"Of these 3 rows, revenue is highest for São Paulo (1,200.00) and lowest for South (50.25).","query":{"sql":"SELECT c.region, sum(o.amount) AS revenue FROM orders o JOIN customers c ON c.id = o.customer_id GROUP BY 1 ORDER BY 2 DESC","arguments":{},"example":null,"unasked_limit":null,"repairs":[],"doubts":[]},"sql":"SELECT\n  c.region,\n  SUM(o.amount) AS revenue\nFROM orders AS o\nJOIN customers AS c\n  ON c.id = o.customer_id\nGROUP BY\n  1\nORDER BY\n  2 DESC","result":{"columns":[{"name":"region","kind":"text"},{"name":"revenue","kind":"decimal"}],"rows":[["São Paulo","1200.00"],["North","310.50"],["South","50.25"]],"truncated":false},"confidence":"checked","doubts":[],"notes":[],"chart":null,"suggestions":[],"reading":"Read as: total amount by region; from orders, customers.","uploads":[]},"conditions":""},{"question":"How many orders did São Paulo place?","outcome":{"status":"answered","text":"Orders: 1.","query":{"sql":"SELECT count(*) AS orders FROM orders WHERE customer_id = 3","arguments":{},"example":null,"unasked_limit":null,"repairs":[],"doubts":["You asked about ''São Paulo'', but the query does not look at customers.region.","The query keeps only customer_id = 3, which you did not ask for."]},"sql":"SELECT\n  COUNT(*) AS orders\nFROM orders\nWHERE\n  customer_id = 3","result":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[1]],"truncated":false},"confidence":"unsure","doubts":["You asked about ''São Paulo'', but the query does not look at customers.region.","The query keeps only customer_id = 3, which you did not ask for."],"notes":[],"chart":null,"suggestions":[],"reading":"Read as: count of orders; from orders; where customer id is 3.","uploads":[]},"conditions":"customer_id = 3"}],"doing":"Writing the report"}', '{"status":"answered","text":"São Paulo brings in the most, at 1,200.00. [1] That comes from 1 order. [2]","query":null,"sql":null,"result":null,"confidence":"unsure","doubts":["[2] You asked about ''São Paulo'', but the query does not look at customers.region.","[2] The query keeps only customer_id = 3, which you did not ask for."],"notes":[],"chart":null,"suggestions":[],"reading":"","uploads":[]}', false, NULL);
INSERT INTO answers VALUES (10, 'ba9ca948d96a36a6', 'sales', 'U0COLLEAGUE', 'How many customers do we have?', NULL, 'answered', 3, true, 0, 0.02999138832092285, 1798918163.8221016, 1798918163.852093, NULL, 'asked', NULL, '', 'none', NULL, false, 0, 0, 'none', false, 'Customers: 3.', 'SELECT
  COUNT(*) AS customers
FROM customers', NULL, '{"status":"answered","text":"Customers: 3.","query":{"sql":"SELECT count(*) AS customers FROM customers","arguments":{},"example":"How many customers do we have?","unasked_limit":null,"repairs":[],"doubts":null},"sql":"SELECT\n  COUNT(*) AS customers\nFROM customers","result":{"columns":[{"name":"customers","kind":"integer"}],"rows":[[3]],"truncated":false},"confidence":"verified","doubts":[],"notes":[],"chart":null,"suggestions":[],"reading":"Read as: count of customers; from customers.","uploads":[]}', false, NULL);
INSERT INTO answers VALUES (7, '4aa3002d2468d893', 'sales', 'U0ASKER', 'How many orders in Q1 2025?', NULL, 'answered', 3, true, 1434, 0.025446414947509766, 1798918160.1740701, 1798918160.1995165, NULL, 'asked', NULL, '', 'none', NULL, false, 0, 0, 'none', false, 'Orders: 2.', 'SELECT
  COUNT(*) AS orders
FROM orders
WHERE
  ordered_at >= ''2025-01-01'' AND ordered_at < ''2025-04-01''', NULL, '{"status":"answered","text":"Orders: 2.","query":{"sql":"SELECT count(*) AS orders FROM orders WHERE ordered_at >= ''2025-01-01'' AND ordered_at < ''2025-04-01''","arguments":{},"example":null,"unasked_limit":null,"repairs":[],"doubts":[]},"sql":"SELECT\n  COUNT(*) AS orders\nFROM orders\nWHERE\n  ordered_at >= ''2025-01-01'' AND ordered_at < ''2025-04-01''","result":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[2]],"truncated":false},"confidence":"checked","doubts":[],"notes":[],"chart":null,"suggestions":[],"reading":"Read as: count of orders; from orders; period: ordered at is from ''2025-01-01'' and ordered at is before ''2025-04-01''.","uploads":[]}', false, NULL);
INSERT INTO answers VALUES (8, '99c07aa0b6145e71', 'sales', 'U0COLLEAGUE', 'Shared a file', NULL, 'answered', NULL, true, 0, NULL, 1798918163.5716052, NULL, NULL, 'file', NULL, '', 'none', NULL, false, 0, 0, 'none', false, 'I read Targets.csv as the table targets: 2 rows and 3 columns, from the header on line 3 down.
region (text), target (decimal) and owner (text)', NULL, NULL, '{"status":"answered","text":"I read Targets.csv as the table targets: 2 rows and 3 columns, from the header on line 3 down.\nregion (text), target (decimal) and owner (text)","query":null,"sql":null,"result":null,"confidence":null,"doubts":[],"notes":[],"chart":null,"suggestions":[],"reading":"","uploads":[]}', false, NULL);
INSERT INTO answers VALUES (9, '99c07aa0b6145e71', 'sales', 'U0COLLEAGUE', 'What is the total target?', NULL, 'answered', 3, true, 1454, 0.20710301399230957, 1798918163.5745213, 1798918163.7816243, NULL, 'asked', NULL, '', 'none', NULL, false, 0, 0, 'none', false, 'Total: 1,200.75.', 'SELECT
  SUM(target) AS total
FROM targets', NULL, '{"status":"answered","text":"Total: 1,200.75.","query":{"sql":"SELECT sum(target) AS total FROM targets","arguments":{},"example":null,"unasked_limit":null,"repairs":[],"doubts":[]},"sql":"SELECT\n  SUM(target) AS total\nFROM targets","result":{"columns":[{"name":"total","kind":"decimal"}],"rows":[["1200.75"]],"truncated":false},"confidence":"checked","doubts":[],"notes":["This uses Targets.csv."],"chart":null,"suggestions":[],"reading":"Read as: total target; from targets.","uploads":["targets"]}', false, NULL);
INSERT INTO audit VALUES (1, 'sales', 'U0ASKER', 'query', 'SELECT c.region, SUM(o.amount) AS revenue FROM orders AS o JOIN customers AS c ON c.id = o.customer_id GROUP BY 1 ORDER BY 2 DESC', 1798918159.5321264);
INSERT INTO audit VALUES (2, 'sales', 'U0ASKER', 'query', 'SELECT COUNT(*) AS orders FROM orders', 1798918159.6395533);
INSERT INTO audit VALUES (3, 'sales', 'U0ASKER', 'query', 'SELECT COUNT(*) AS orders FROM orders', 1798918159.7253256);
INSERT INTO audit VALUES (4, 'sales', 'U0MANAGER', 'query', 'SELECT COUNT(*) AS orders FROM orders WHERE status = ''paid''', 1798918159.8162985);
INSERT INTO audit VALUES (5, 'sales', 'U0MANAGER', 'query', 'SELECT COUNT(*) AS orders FROM orders WHERE status = ''paid''', 1798918159.8334765);
INSERT INTO audit VALUES (6, 'sales', 'U0MANAGER', 'query', 'SELECT COUNT(*) AS orders FROM orders WHERE status = ''paid''', 1798918159.8397758);
INSERT INTO audit VALUES (7, 'sales', 'U0MANAGER', 'query', 'SELECT COUNT(*) AS orders FROM orders WHERE status = ''paid''', 1798918159.8570132);
INSERT INTO audit VALUES (8, 'sales', 'U0ASKER', 'query', 'SELECT COUNT(*) AS orders FROM orders WHERE status = ''paid''', 1798918159.8732007);
INSERT INTO audit VALUES (9, 'sales', 'U0ASKER', 'query', 'SELECT COUNT(*) AS orders FROM orders', 1798918159.9723597);
INSERT INTO audit VALUES (10, 'sales', 'U0ASKER', 'query', 'SELECT c.region, SUM(o.amount) AS revenue FROM orders AS o JOIN customers AS c ON c.id = o.customer_id GROUP BY 1 ORDER BY 2 DESC', 1798918160.0779743);
INSERT INTO audit VALUES (11, 'sales', 'U0ASKER', 'query', 'SELECT COUNT(*) AS orders FROM orders WHERE customer_id = 3', 1798918160.1173928);
INSERT INTO audit VALUES (12, 'sales', 'U0ASKER', 'query', 'SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-01-01'' AND ordered_at < ''2025-04-01''', 1798918160.1925895);
INSERT INTO audit VALUES (13, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders', 1798918160.2937663);
INSERT INTO audit VALUES (14, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-01-01'' AND ordered_at < ''2025-04-01''', 1798918160.2987208);
INSERT INTO audit VALUES (15, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-01-01'' AND ordered_at < ''2025-04-01''', 1798918160.299577);
INSERT INTO audit VALUES (16, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders', 1798918160.303341);
INSERT INTO audit VALUES (17, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''', 1798918160.3141181);
INSERT INTO audit VALUES (18, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders', 1798918160.3240592);
INSERT INTO audit VALUES (19, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders', 1798918160.3264997);
INSERT INTO audit VALUES (20, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''', 1798918160.356919);
INSERT INTO audit VALUES (21, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders', 1798918160.3626523);
INSERT INTO audit VALUES (22, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders', 1798918160.3644085);
INSERT INTO audit VALUES (23, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''', 1798918160.3649566);
INSERT INTO audit VALUES (24, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''', 1798918160.3755164);
INSERT INTO audit VALUES (25, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders', 1798918160.3799996);
INSERT INTO audit VALUES (26, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders', 1798918160.3804379);
INSERT INTO audit VALUES (27, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-01-01'' AND ordered_at < ''2025-04-01''', 1798918160.4000847);
INSERT INTO audit VALUES (28, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''', 1798918160.4046874);
INSERT INTO audit VALUES (29, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''', 1798918160.4177926);
INSERT INTO audit VALUES (30, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''', 1798918160.4225705);
INSERT INTO audit VALUES (31, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders', 1798918160.4857666);
INSERT INTO audit VALUES (32, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-01-01'' AND ordered_at < ''2025-04-01''', 1798918160.488925);
INSERT INTO audit VALUES (33, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders', 1798918160.4900832);
INSERT INTO audit VALUES (34, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders', 1798918160.4988189);
INSERT INTO audit VALUES (35, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''', 1798918160.505844);
INSERT INTO audit VALUES (36, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders', 1798918160.5142777);
INSERT INTO audit VALUES (37, 'sales', 'U0COLLEAGUE', 'query', 'SELECT SUM(target) AS total FROM targets', 1798918163.7726114);
INSERT INTO audit VALUES (38, 'sales', 'U0COLLEAGUE', 'query', 'SELECT COUNT(*) AS customers FROM customers', 1798918163.841356);
INSERT INTO citations VALUES ('4aa3002d2468d893', 1);
INSERT INTO comments VALUES (1, 3, 'U0ASKER', 'Open orders are not sales.', 1798918159.7645812);
INSERT INTO comments VALUES (2, 3, 'U0MANAGER', 'Good catch.', 1798918159.8495731);
INSERT INTO comments VALUES (3, 5, 'U0ASKER', 'Still waiting.', 1798918160.0134466);
INSERT INTO conversations VALUES ('430bec351bfb6f21', 'sales', 'U0ASKER', 'Revenue by region', false, false, 1798918159.4518712);
INSERT INTO conversations VALUES ('2fb73324e71b1371', 'sales', 'U0ASKER', 'How many orders?', true, false, 1798918159.617969);
INSERT INTO conversations VALUES ('df18642815a0ca48', 'sales', 'U0ASKER', 'How many sales have we made?', false, false, 1798918159.704121);
INSERT INTO conversations VALUES ('5af325edd5885aa7', 'sales', 'U0ASKER', 'How many orders are there?', false, false, 1798918159.94657);
INSERT INTO conversations VALUES ('a3b6db193d5a2056', 'sales', 'U0ASKER', 'Why is revenue uneven?', false, false, 1798918160.0453148);
INSERT INTO conversations VALUES ('4aa3002d2468d893', 'sales', 'U0ASKER', 'How many orders in Q1 2025?', false, false, 1798918160.173411);
INSERT INTO conversations VALUES ('99c07aa0b6145e71', 'sales', 'U0COLLEAGUE', 'What is the total target?', false, false, 1798918163.5702984);
INSERT INTO conversations VALUES ('ba9ca948d96a36a6', 'sales', 'U0COLLEAGUE', 'How many customers do we have?', false, false, 1798918163.8205693);
INSERT INTO evidence VALUES (2, 1798918160.5060124, 'The same SQL as the truth.', '{"truth":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[5]],"truncated":false},"truth_rows":1,"model":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[5]],"truncated":false},"model_rows":1,"text":""}');
INSERT INTO evidence VALUES (1, 1798918160.5173104, 'The model gave 2, and the truth 1.', '{"truth":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[1]],"truncated":false},"truth_rows":1,"model":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[2]],"truncated":false},"model_rows":1,"text":""}');
INSERT INTO evidence VALUES (3, 1798918160.5259666, 'The same SQL as the truth.', '{"truth":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[5]],"truncated":false},"truth_rows":1,"model":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[5]],"truncated":false},"model_rows":1,"text":""}');
INSERT INTO inbox VALUES ('C0SALES:1798918159.000001', 'C0SALES', '1798918159.000001', NULL, NULL, NULL, 1798918159.441399);
INSERT INTO inbox VALUES ('C0SALES:1798918159.000022', 'C0SALES', '1798918159.000022', NULL, NULL, NULL, 1798918159.6984375);
INSERT INTO inbox VALUES ('D0ASKER:1798918159.000014', 'D0ASKER', '1798918159.000014', NULL, NULL, NULL, 1798918159.6119518);
INSERT INTO inbox VALUES ('interaction:trigger-00000060', 'C0SALES', NULL, NULL, NULL, NULL, 1798918160.0403225);
INSERT INTO inbox VALUES ('C0SALES:1798918159.000046', 'C0SALES', '1798918159.000046', NULL, NULL, NULL, 1798918159.9409773);
INSERT INTO inbox VALUES ('C0SALES:1798918163.000086', 'C0SALES', '1798918163.000086', NULL, NULL, NULL, 1798918163.561412);
INSERT INTO inbox VALUES ('file:99c07aa0b6145e71:F00000085', '', NULL, NULL, NULL, NULL, 1798918163.5709732);
INSERT INTO inbox VALUES ('first-dm:U0ASKER', 'D0ASKER', NULL, NULL, NULL, NULL, 1798918159.6182947);
INSERT INTO inbox VALUES ('C0SALES:1798918160.000065', 'C0SALES', '1798918160.000065', NULL, NULL, NULL, 1798918160.16815);
INSERT INTO inbox VALUES ('C0SALES:1798918163.000093', 'C0SALES', '1798918163.000093', NULL, NULL, NULL, 1798918163.813342);
INSERT INTO messages VALUES ('proposal:1', 'proposal', '{"proposal": 1}', 'analysis:1', NULL, false, 'D0EDITOR', '1798918160.000079', NULL, '1798918160.000079', NULL, 1, 1, '{}', 1798918160.2558262);
INSERT INTO messages VALUES ('answer:1', 'answer', '{"answer": 1, "repeat_question": false}', '430bec351bfb6f21', NULL, false, 'C0SALES', '1798918159.000001', NULL, '1798918159.000006', NULL, 4, 4, '{}', 1798918159.455099);
INSERT INTO messages VALUES ('answer:5', 'answer', '{"answer": 5, "repeat_question": false}', '5af325edd5885aa7', NULL, false, 'C0SALES', '1798918159.000046', NULL, '1798918159.000051', NULL, 4, 4, '{}', 1798918159.947799);
INSERT INTO messages VALUES ('card:2:C0REVIEWS', 'card', '{"review": 2, "space": "sales", "key": "card:2", "kind": "card", "conversation": "5af325edd5885aa7"}', '5af325edd5885aa7', 'sales', true, 'C0REVIEWS', '1798918160.000059', NULL, '1798918160.000059', NULL, 1, 1, '{}', 1798918160.0190902);
INSERT INTO messages VALUES ('answer:2', 'answer', '{"answer": 2, "repeat_question": false}', '2fb73324e71b1371', NULL, false, 'D0ASKER', '1798918159.000014', NULL, '1798918159.000017', NULL, 4, 4, '{}', 1798918159.6195722);
INSERT INTO messages VALUES ('run:1', 'run', '{"run": 1}', NULL, NULL, false, 'C0SALES', '1798918160.000084', NULL, '1798918160.000084', NULL, 3, 3, '{}', 1798918160.4542522);
INSERT INTO messages VALUES ('answer:3', 'answer', '{"answer": 3, "repeat_question": false}', 'df18642815a0ca48', NULL, false, 'C0SALES', '1798918159.000022', NULL, '1798918159.000027', NULL, 4, 4, '{}', 1798918159.7053351);
INSERT INTO messages VALUES ('answer:8', 'answer', '{"answer": 8, "repeat_question": false}', '99c07aa0b6145e71', NULL, false, 'C0SALES', '1798918163.000086', NULL, '1798918163.000091', NULL, 2, 2, '{}', 1798918163.572736);
INSERT INTO messages VALUES ('answer:6', 'answer', '{"answer": 6, "repeat_question": true}', 'a3b6db193d5a2056', NULL, false, 'C0SALES', '1798918160.000064', NULL, '1798918160.000064', NULL, 7, 7, '{}', 1798918160.0470684);
INSERT INTO messages VALUES ('card:1:C0REVIEWS', 'card', '{"review": 1, "space": "sales", "key": "card:1", "kind": "card", "conversation": "df18642815a0ca48"}', 'df18642815a0ca48', 'sales', true, 'C0REVIEWS', '1798918159.000035', NULL, '1798918159.000035', NULL, 3, 3, '{}', 1798918159.7792025);
INSERT INTO messages VALUES ('answer:4', 'answer', '{"answer": 4, "repeat_question": false}', 'df18642815a0ca48', NULL, false, 'C0SALES', '1798918159.000022', NULL, '1798918159.000045', NULL, 2, 2, '{}', 1798918159.8512423);
INSERT INTO messages VALUES ('answer:9', 'answer', '{"answer": 9, "repeat_question": false}', '99c07aa0b6145e71', NULL, false, 'C0SALES', '1798918163.000086', NULL, '1798918163.000092', NULL, 3, 3, '{}', 1798918163.5749247);
INSERT INTO messages VALUES ('answer:7', 'answer', '{"answer": 7, "repeat_question": false}', '4aa3002d2468d893', NULL, false, 'C0SALES', '1798918160.000065', NULL, '1798918160.000070', NULL, 3, 3, '{}', 1798918160.1744351);
INSERT INTO messages VALUES ('analysis:1', 'analysis', '{"analysis": 1}', 'analysis:1', NULL, false, 'D0EDITOR', '1798918160.000078', NULL, '1798918160.000078', NULL, 2, 2, '{}', 1798918160.2344506);
INSERT INTO messages VALUES ('answer:10', 'answer', '{"answer": 10, "repeat_question": false}', 'ba9ca948d96a36a6', NULL, false, 'C0SALES', '1798918163.000093', NULL, '1798918163.000098', NULL, 2, 2, '{}', 1798918163.8230104);
INSERT INTO profiles VALUES ('sales', '5cef1df109aacfa188a4234627b615fe8d2bf5c70153309a3b4786b5e6cececa', '{"scope":"4db13bbda520d431d73f3dd633eff016e3da3df5ec3a9f600e797dee428af65c","version":"9b3f97b06dbfdc48660b","fresh_until":1798918159.4965184,"samples":[{"table":"orders","column":"status","values":["paid","open"],"complete":true,"repeats":true},{"table":"customers","column":"name","values":["Alpha Mills","Gamma Works","O''Beta & Sons"],"complete":true,"repeats":false},{"table":"customers","column":"region","values":["North","South","São Paulo"],"complete":true,"repeats":false}]}');
INSERT INTO proposals VALUES (1, 'sales', 1, 'U0EDITOR', NULL, 'open', 3, '{"old":null,"new":{"topic":"instructions","fields":{"text":"Quarters start in February."}},"items":[{"question":"How many orders in Q1 2025?","details":"SQL: SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-01-01'' AND ordered_at < ''2025-04-01''\nThe editor says: It uses calendar quarters; ours start in February.","truth":"","answer":7,"conversation":"4aa3002d2468d893","trial":null,"count":1,"troubled":1,"cause":""}],"effect":{"fixes":["Order count for the first quarter of 2025?"],"breaks":[],"unchanged":2,"copied":0,"unsteady":0,"ungraded":0,"filtered":false,"sampled":3,"benchmarks":3,"unjudged":[["How many orders in Q1 2025?","SELECT\n  COUNT(*) AS orders\nFROM orders\nWHERE\n  ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''"]]},"problem":""}');
INSERT INTO ratings VALUES (1, 'U0ASKER', 'sales', false, 'São Paulo looks high.', 1798918159.593584);
INSERT INTO reviews VALUES (1, 3, 'sales', 'U0ASKER', 'corrected', 'U0MANAGER', false, 1798918159.7628684);
INSERT INTO reviews VALUES (2, 5, 'sales', 'U0ASKER', 'open', NULL, false, 1798918160.0121865);
INSERT INTO revisions VALUES ('sales', 1, '{"name": "sales", "description": "Orders and customers.", "data": "{folder}/shop.duckdb", "tables": {"orders": {}, "customers": {"columns": {"card_number": {"hidden": true}}}, "items": {}, "payments": {}}, "examples": [{"question": "How many customers do we have?", "sql": "SELECT count(*) AS customers FROM customers"}, {"question": "How many orders came from {region}?", "sql": "SELECT count(*) AS n FROM orders JOIN customers c ON c.id = customer_id WHERE c.region = :region"}], "sample_questions": ["How many customers do we have?"], "channels": ["C0SALES", "C0SHARED"], "review_channel": "C0REVIEWS", "access": {"ask": ["everyone"], "edit": ["U0EDITOR"], "manage": ["U0MANAGER"]}}', '{"customers": ["card_number", "id", "name", "region"], "items": ["order_id", "quantity"], "orders": ["amount", "customer_id", "id", "ordered_at", "status"], "payments": ["order_id", "paid"]}', 'command line', 'Applied sales.yaml', 1798918159.4175854);
INSERT INTO revisions VALUES ('sales', 2, '{"name": "sales", "description": "Orders and customers.", "data": "{folder}/shop.duckdb", "tables": {"orders": {}, "customers": {"columns": {"card_number": {"hidden": true}}}, "items": {}, "payments": {}}, "examples": [{"question": "How many customers do we have?", "sql": "SELECT count(*) AS customers FROM customers"}, {"question": "How many orders came from {region}?", "sql": "SELECT count(*) AS n FROM orders JOIN customers c ON c.id = customer_id WHERE c.region = :region"}], "sample_questions": ["How many customers do we have?"], "benchmarks": [{"question": "Order count for the first quarter of 2025?", "sql": "SELECT count(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''"}, {"question": "All orders?", "sql": "SELECT count(*) AS orders FROM orders"}, {"question": "Every order, counted?", "sql": "SELECT count(*) AS orders FROM orders"}], "channels": ["C0SALES", "C0SHARED"], "review_channel": "C0REVIEWS", "access": {"ask": ["everyone"], "edit": ["U0EDITOR"], "manage": ["U0MANAGER"]}}', '{"customers": ["card_number", "id", "name", "region"], "items": ["order_id", "quantity"], "orders": ["amount", "customer_id", "id", "ordered_at", "status"], "payments": ["order_id", "paid"]}', 'command line', 'Applied sales.yaml', 1798918159.4370253);
INSERT INTO revisions VALUES ('sales', 3, '{"name": "sales", "description": "Orders and customers.", "data": "{folder}/shop.duckdb", "tables": {"orders": {}, "customers": {"columns": {"card_number": {"hidden": true}}}, "items": {}, "payments": {}}, "examples": [{"question": "How many customers do we have?", "sql": "SELECT count(*) AS customers FROM customers"}, {"question": "How many orders came from {region}?", "sql": "SELECT count(*) AS n FROM orders JOIN customers c ON c.id = customer_id WHERE c.region = :region"}, {"question": "How many sales have we made?", "sql": "SELECT count(*) AS orders FROM orders WHERE status = ''paid''"}], "sample_questions": ["How many customers do we have?"], "benchmarks": [{"question": "Order count for the first quarter of 2025?", "sql": "SELECT count(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''"}, {"question": "All orders?", "sql": "SELECT count(*) AS orders FROM orders"}, {"question": "Every order, counted?", "sql": "SELECT count(*) AS orders FROM orders"}], "channels": ["C0SALES", "C0SHARED"], "review_channel": "C0REVIEWS", "access": {"ask": ["everyone"], "edit": ["U0EDITOR"], "manage": ["U0MANAGER"]}}', '{"customers": ["card_number", "id", "name", "region"], "items": ["order_id", "quantity"], "orders": ["amount", "customer_id", "id", "ordered_at", "status"], "payments": ["order_id", "paid"]}', 'U0MANAGER', 'Saved example', 1798918159.8691163);
INSERT INTO runs VALUES (1, 'sales', 3, 'U0EDITOR', 'scripted', 'completed', '', NULL, false, false, 1798918160.4505255, true, 1798918160.4505613);
INSERT INTO scheduled VALUES (1, 'sales', 'U0COLLEAGUE', 'D0COLLEAGUE', 'How many customers do we have?', 'daily', '09:00', NULL, 'always', 10, 'ba9ca948d96a36a6', false, '{"sql":"SELECT count(*) AS customers FROM customers","arguments":{},"example":"How many customers do we have?","unasked_limit":null,"repairs":[],"doubts":null}', 'SELECT
  COUNT(*) AS customers
FROM customers', NULL, '06d033ece6645de592db973644cf7357255f24536ff7b03c3b2ace10736f7636', false, 1798966800);
INSERT INTO spaces VALUES ('sales', 3, 2, '[]');
INSERT INTO trials VALUES (2, 1, 'All orders?', 'All orders?', 'chat', false, 'good', 'good', NULL, NULL, 'a4fe53970ae5621e0538c9f64d5c46443e5f37d6c652422f997e9ab42ac70cad', 0.027632833999632567, 776, 1798918160.5060124, 'The same SQL as the truth.', '[]', 'SELECT count(*) AS orders FROM orders', 'SELECT
  COUNT(*) AS orders
FROM orders');
INSERT INTO trials VALUES (1, 1, 'Order count for the first quarter of 2025?', 'Order count for the first quarter of 2025?', 'chat', false, 'bad', 'bad', NULL, NULL, 'f47623a7bb509e17ef77102d5293ee5226f6bfcd1e23bef0dc3808ca6e9e5124', 0.03713206199972774, 800, 1798918160.5173104, 'The model''s one value differs from the truth''s.', '["The truth filters on `ordered_at >= ''2025-02-01''` and `ordered_at < ''2025-05-01''`; the model filters on `ordered_at >= ''2025-01-01''` and `ordered_at < ''2025-04-01''`."]', 'SELECT count(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''', 'SELECT
  COUNT(*) AS orders
FROM orders
WHERE
  ordered_at >= ''2025-01-01'' AND ordered_at < ''2025-04-01''');
INSERT INTO trials VALUES (3, 1, 'Every order, counted?', 'Every order, counted?', 'chat', false, 'good', 'good', NULL, NULL, 'a4fe53970ae5621e0538c9f64d5c46443e5f37d6c652422f997e9ab42ac70cad', 0.041322521999973105, 778, 1798918160.5259666, 'The same SQL as the truth.', '[]', 'SELECT count(*) AS orders FROM orders', 'SELECT
  COUNT(*) AS orders
FROM orders');
INSERT INTO uploads VALUES ('17fdd157601a6073719a9d2ac3b90680', '99c07aa0b6145e71', 8, 'C0SALES', 'Targets.csv', '', 'targets', '[{"name":"region","type":"VARCHAR","kind":"text","comment":""},{"name":"target","type":"DECIMAL(18,2)","kind":"decimal","comment":""},{"name":"owner","type":"VARCHAR","kind":"text","comment":""}]', '', 1798918163.6982408, '\x504152311500152415282c150415001506150600001244050000004e6f72746805000000536f7574681500152c15302c150415001506150600001654020000000401d286010000000000394e0000000000001500152c15302c150415001506150600001654070000005175696c6c6f6e070000005175696c6c6f6e1502194c3500180d6475636b64625f736368656d61150600150c25001806726567696f6e250000150425021806746172676574250a150415242c5c15041524000000150c250018056f776e65722500001604191c193c26001c150c191500191806726567696f6e150216041646164a26083c1805536f75746818054e6f72746816002805536f75746818054e6f727468111100191c15001500150200000026001c150419150019180674617267657415021604164e165226523c1808d2860100000000001808394e00000000000016002808d2860100000000001808394e000000000000111100191c15001500150200000026001c150c1915001918056f776e657215021604164e165226a4013c18075175696c6c6f6e18075175696c6c6f6e160028075175696c6c6f6e18075175696c6c6f6e111100191c15001500150200000016e2011604260816ee010028284475636b44422076657273696f6e2076322e302e3120286275696c64203864373831313465393029193c1c00001c00001c0000008301000050415231');
INSERT INTO usage VALUES ('questions:U0ASKER', 1798920000, 6);
INSERT INTO usage VALUES ('tokens:sales', 1798934400, 22131);
INSERT INTO usage VALUES ('questions:U0COLLEAGUE', 1798920000, 3);
SELECT pg_catalog.setval('analyses_id_seq', 1, true);
SELECT pg_catalog.setval('answers_id_seq', 10, true);
SELECT pg_catalog.setval('audit_id_seq', 38, true);
SELECT pg_catalog.setval('comments_id_seq', 3, true);
SELECT pg_catalog.setval('jobs_id_seq', 73, true);
SELECT pg_catalog.setval('proposals_id_seq', 1, true);
SELECT pg_catalog.setval('reviews_id_seq', 2, true);
SELECT pg_catalog.setval('runs_id_seq', 1, true);
SELECT pg_catalog.setval('scheduled_id_seq', 1, true);
SELECT pg_catalog.setval('trials_id_seq', 3, true);
ALTER TABLE ONLY alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY analyses
    ADD CONSTRAINT analyses_pkey PRIMARY KEY (id);
ALTER TABLE ONLY answers
    ADD CONSTRAINT answers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY choices
    ADD CONSTRAINT choices_pkey PRIMARY KEY (person, channel);
ALTER TABLE ONLY citations
    ADD CONSTRAINT citations_pkey PRIMARY KEY (conversation, analysis);
ALTER TABLE ONLY comments
    ADD CONSTRAINT comments_pkey PRIMARY KEY (id);
ALTER TABLE ONLY conversations
    ADD CONSTRAINT conversations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY evidence
    ADD CONSTRAINT evidence_pkey PRIMARY KEY (trial);
ALTER TABLE ONLY inbox
    ADD CONSTRAINT inbox_pkey PRIMARY KEY (key);
ALTER TABLE ONLY jobs
    ADD CONSTRAINT jobs_key_key UNIQUE (key);
ALTER TABLE ONLY jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (key);
ALTER TABLE ONLY periods
    ADD CONSTRAINT periods_pkey PRIMARY KEY (key);
ALTER TABLE ONLY profiles
    ADD CONSTRAINT profiles_pkey PRIMARY KEY (space, lens);
ALTER TABLE ONLY proposals
    ADD CONSTRAINT proposals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY ratings
    ADD CONSTRAINT ratings_pkey PRIMARY KEY (answer, person);
ALTER TABLE ONLY reviews
    ADD CONSTRAINT reviews_pkey PRIMARY KEY (id);
ALTER TABLE ONLY revisions
    ADD CONSTRAINT revisions_pkey PRIMARY KEY (space, number);
ALTER TABLE ONLY runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY scheduled
    ADD CONSTRAINT scheduled_pkey PRIMARY KEY (id);
ALTER TABLE ONLY spaces
    ADD CONSTRAINT spaces_pkey PRIMARY KEY (name);
ALTER TABLE ONLY trials
    ADD CONSTRAINT trials_pkey PRIMARY KEY (id);
ALTER TABLE ONLY uploads
    ADD CONSTRAINT uploads_pkey PRIMARY KEY (id);
ALTER TABLE ONLY usage
    ADD CONSTRAINT usage_pkey PRIMARY KEY (key, until);
CREATE INDEX answers_by_asker ON answers USING btree (space, asker, created_at);
CREATE INDEX answers_by_flagged ON answers USING btree (space, flagged, created_at);
CREATE INDEX answers_by_rating ON answers USING btree (space, rating, created_at);
CREATE INDEX answers_by_status ON answers USING btree (space, status, created_at);
CREATE INDEX answers_by_time ON answers USING btree (space, created_at);
CREATE INDEX answers_to_expire ON answers USING btree (expired, ran_at);
CREATE INDEX audit_by_space ON audit USING btree (space, id);
CREATE INDEX conversations_by_owner ON conversations USING btree (owner, created_at);
CREATE INDEX inbox_by_thread ON inbox USING btree (channel, thread);
CREATE INDEX ix_answers_conversation ON answers USING btree (conversation);
CREATE INDEX ix_answers_scheduled ON answers USING btree (scheduled);
CREATE INDEX ix_comments_answer ON comments USING btree (answer);
CREATE INDEX ix_evidence_created_at ON evidence USING btree (created_at);
CREATE INDEX ix_inbox_chooser ON inbox USING btree (chooser);
CREATE INDEX ix_messages_conversation ON messages USING btree (conversation);
CREATE INDEX ix_proposals_space ON proposals USING btree (space);
CREATE INDEX ix_reviews_answer ON reviews USING btree (answer);
CREATE INDEX ix_runs_space ON runs USING btree (space);
CREATE INDEX ix_scheduled_due_at ON scheduled USING btree (due_at);
CREATE INDEX ix_scheduled_owner ON scheduled USING btree (owner);
CREATE INDEX ix_trials_fingerprint ON trials USING btree (fingerprint);
CREATE INDEX ix_uploads_conversation ON uploads USING btree (conversation);
CREATE INDEX jobs_by_lane ON jobs USING btree (lane, "position", id);
CREATE UNIQUE INDEX jobs_running ON jobs USING btree (lane) WHERE (lease IS NOT NULL);
CREATE INDEX messages_by_space ON messages USING btree (space, kind, created_at);
CREATE INDEX messages_by_thread ON messages USING btree (channel, thread);
CREATE INDEX messages_in_confidence ON messages USING btree (confidential, space, channel);
CREATE INDEX ratings_by_time ON ratings USING btree (space, created_at);
CREATE INDEX reviews_by_requester ON reviews USING btree (requester, created_at);
CREATE INDEX reviews_by_state ON reviews USING btree (space, state, created_at);
CREATE INDEX trials_by_run ON trials USING btree (run, grade);
ALTER TABLE ONLY answers
    ADD CONSTRAINT answers_conversation_fkey FOREIGN KEY (conversation) REFERENCES conversations(id) ON DELETE CASCADE;
ALTER TABLE ONLY choices
    ADD CONSTRAINT choices_space_fkey FOREIGN KEY (space) REFERENCES spaces(name);
ALTER TABLE ONLY citations
    ADD CONSTRAINT citations_analysis_fkey FOREIGN KEY (analysis) REFERENCES analyses(id) ON DELETE CASCADE;
ALTER TABLE ONLY comments
    ADD CONSTRAINT comments_answer_fkey FOREIGN KEY (answer) REFERENCES answers(id) ON DELETE CASCADE;
ALTER TABLE ONLY conversations
    ADD CONSTRAINT conversations_space_fkey FOREIGN KEY (space) REFERENCES spaces(name);
ALTER TABLE ONLY evidence
    ADD CONSTRAINT evidence_trial_fkey FOREIGN KEY (trial) REFERENCES trials(id);
ALTER TABLE ONLY profiles
    ADD CONSTRAINT profiles_space_fkey FOREIGN KEY (space) REFERENCES spaces(name);
ALTER TABLE ONLY proposals
    ADD CONSTRAINT proposals_analysis_fkey FOREIGN KEY (analysis) REFERENCES analyses(id);
ALTER TABLE ONLY ratings
    ADD CONSTRAINT ratings_answer_fkey FOREIGN KEY (answer) REFERENCES answers(id) ON DELETE CASCADE;
ALTER TABLE ONLY reviews
    ADD CONSTRAINT reviews_answer_fkey FOREIGN KEY (answer) REFERENCES answers(id) ON DELETE CASCADE;
ALTER TABLE ONLY revisions
    ADD CONSTRAINT revisions_space_fkey FOREIGN KEY (space) REFERENCES spaces(name);
ALTER TABLE ONLY runs
    ADD CONSTRAINT runs_space_fkey FOREIGN KEY (space) REFERENCES spaces(name);
ALTER TABLE ONLY scheduled
    ADD CONSTRAINT scheduled_space_fkey FOREIGN KEY (space) REFERENCES spaces(name);
ALTER TABLE ONLY trials
    ADD CONSTRAINT trials_run_fkey FOREIGN KEY (run) REFERENCES runs(id);
ALTER TABLE ONLY uploads
    ADD CONSTRAINT uploads_conversation_fkey FOREIGN KEY (conversation) REFERENCES conversations(id) ON DELETE CASCADE;
