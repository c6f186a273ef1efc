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
    expired boolean NOT NULL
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
ALTER TABLE ONLY trials ALTER COLUMN id SET DEFAULT nextval('trials_id_seq'::regclass);
INSERT INTO alembic_version VALUES ('0001');
INSERT INTO analyses VALUES (1, 'sales', 'U0EDITOR', NULL, '{"way":"debug","space":"sales","items":[],"done":true,"claims":[],"proposed":1,"unsound":0,"repeated":0,"problem":""}');
INSERT INTO answers VALUES (1, '9cadccb7df391aac', 'sales', 'U0ASKER', 'Revenue by region', NULL, 'answered', 2, true, 1418, 0.09819817543029785, 1798918168.1818085, 1798918168.2800066, NULL, 'asked', NULL, '', 'none', NULL, false, 0, 1, 'down', true, 'Of these 3 rows, revenue is highest for São Paulo (1,200.00) and lowest for South (50.25).', 'SELECT
  c.region,
  SUM(o.amount) AS revenue
FROM orders AS o
JOIN customers AS c
  ON c.id = o.customer_id
GROUP BY
  1
ORDER BY
  2 DESC', NULL, '{"status":"answered","text":"Of these 3 rows, revenue is highest for São Paulo (1,200.00) and lowest for South (50.25).","query":{"sql":"SELECT c.region, sum(o.amount) AS revenue FROM orders o JOIN customers c ON c.id = o.customer_id GROUP BY 1 ORDER BY 2 DESC","arguments":{},"example":null,"unasked_limit":null,"repairs":[],"doubts":[]},"sql":"SELECT\n  c.region,\n  SUM(o.amount) AS revenue\nFROM orders AS o\nJOIN customers AS c\n  ON c.id = o.customer_id\nGROUP BY\n  1\nORDER BY\n  2 DESC","result":{"columns":[{"name":"region","kind":"text"},{"name":"revenue","kind":"decimal"}],"rows":[["São Paulo","1200.00"],["North","310.50"],["South","50.25"]],"truncated":false},"confidence":"checked","doubts":[],"notes":[],"chart":{"kind":"bar","x":0,"measures":[1],"split":null},"suggestions":[],"reading":"Read as: total amount by region; from orders, customers."}', false);
INSERT INTO answers VALUES (2, '75d68e57dca95e5a', 'sales', 'U0ASKER', 'How many orders?', NULL, 'answered', 2, true, 1371, 0.030497074127197266, 1798918168.3612797, 1798918168.3917768, NULL, 'asked', NULL, '', 'none', NULL, false, 0, 0, 'none', false, 'Orders: 5.', 'SELECT
  COUNT(*) AS orders
FROM orders', NULL, '{"status":"answered","text":"Orders: 5.","query":{"sql":"SELECT count(*) AS orders FROM orders","arguments":{},"example":null,"unasked_limit":null,"repairs":[],"doubts":[]},"sql":"SELECT\n  COUNT(*) AS orders\nFROM orders","result":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[5]],"truncated":false},"confidence":"checked","doubts":[],"notes":[],"chart":null,"suggestions":[{"space":"sales","text":"How many customers do we have?"}],"reading":"Read as: count of orders; from orders."}', false);
INSERT INTO answers VALUES (4, 'a664a86d47b81f63', 'sales', 'U0ASKER', 'How many sales have we made?', 3, 'answered', 2, true, 629, 0.036814212799072266, 1798918168.632269, 1798918168.669083, NULL, 'correction', 'U0MANAGER', 'Good catch.', 'none', NULL, false, 0, 0, 'none', false, 'Orders: 3.', 'SELECT
  COUNT(*) AS orders
FROM orders
WHERE
  status = ''paid''', NULL, '{"status":"answered","text":"Orders: 3.","query":{"sql":"SELECT count(*) AS orders FROM orders WHERE status = ''paid''","arguments":{},"example":null,"unasked_limit":null,"repairs":[],"doubts":null},"sql":"SELECT\n  COUNT(*) AS orders\nFROM orders\nWHERE\n  status = ''paid''","result":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[3]],"truncated":false},"confidence":"checked","doubts":[],"notes":[],"chart":null,"suggestions":[],"reading":"Read as: count of orders; from orders; where status is ''paid''."}', false);
INSERT INTO answers VALUES (3, 'a664a86d47b81f63', 'sales', 'U0ASKER', 'How many sales have we made?', NULL, 'answered', 2, true, 754, 0.031339406967163086, 1798918168.4714804, 1798918168.5028198, NULL, 'asked', NULL, '', 'corrected', 'U0MANAGER', false, 0, 0, 'none', true, 'Orders: 5.', 'SELECT
  COUNT(*) AS orders
FROM orders', NULL, '{"status":"answered","text":"Orders: 5.","query":{"sql":"SELECT count(*) AS orders FROM orders","arguments":{},"example":null,"unasked_limit":null,"repairs":[],"doubts":["You asked about “have we made”, but the query does not filter on anything."]},"sql":"SELECT\n  COUNT(*) AS orders\nFROM orders","result":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[5]],"truncated":false},"confidence":"unsure","doubts":["You asked about “have we made”, but the query does not filter on anything."],"notes":[],"chart":null,"suggestions":[],"reading":"Read as: count of orders; from orders."}', false);
INSERT INTO answers VALUES (5, '0271b5bfebd448e4', 'sales', 'U0ASKER', 'How many orders are there?', NULL, 'answered', 3, true, 1402, 0.0389864444732666, 1798918168.754107, 1798918168.7930934, NULL, 'asked', NULL, '', 'requested', NULL, false, 0, 0, 'none', true, 'Orders: 5.', 'SELECT
  COUNT(*) AS orders
FROM orders', NULL, '{"status":"answered","text":"Orders: 5.","query":{"sql":"SELECT count(*) AS orders FROM orders","arguments":{},"example":null,"unasked_limit":null,"repairs":[],"doubts":[]},"sql":"SELECT\n  COUNT(*) AS orders\nFROM orders","result":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[5]],"truncated":false},"confidence":"checked","doubts":[],"notes":[],"chart":null,"suggestions":[],"reading":"Read as: count of orders; from orders."}', false);
INSERT INTO answers VALUES (6, '8d122d504a6bfeb8', 'sales', 'U0ASKER', 'Why is revenue uneven?', NULL, 'answered', 3, true, 2789, 0.1255500316619873, 1798918168.9078069, 1798918169.033357, NULL, 'asked', NULL, '', 'none', NULL, false, 0, 0, 'none', false, 'São Paulo brings in the most, at 1,200.00. [1] That comes from 1 order. [2]', NULL, '{"plan":["What is revenue by region?","How many orders are there?"],"findings":[{"question":"What is revenue by region?","outcome":{"status":"answered","text":"Of these 3 rows, revenue is highest for São Paulo (1,200.00) and lowest for South (50.25).","query":{"sql":"SELECT c.region, sum(o.amount) AS revenue FROM orders o JOIN customers c ON c.id = o.customer_id GROUP BY 1 ORDER BY 2 DESC","arguments":{},"example":null,"unasked_limit":null,"repairs":[],"doubts":[]},"sql":"SELECT\n  c.region,\n  SUM(o.amount) AS revenue\nFROM orders AS o\nJOIN customers AS c\n  ON c.id = o.customer_id\nGROUP BY\n  1\nORDER BY\n  2 DESC","result":{"columns":[{"name":"region","kind":"text"},{"name":"revenue","kind":"decimal"}],"rows":[["São Paulo","1200.00"],["North","310.50"],["South","50.25"]],"truncated":false},"confidence":"checked","doubts":[],"notes":[],"chart":null,"suggestions":[],"reading":"Read as: total amount by region; from orders, customers."},"conditions":""},{"question":"How many orders did São Paulo place?","outcome":{"status":"answered","text":"Orders: 1.","query":{"sql":"SELECT count(*) AS orders FROM orders WHERE customer_id = 3","arguments":{},"example":null,"unasked_limit":null,"repairs":[],"doubts":["You asked about ''São Paulo'', but the query does not look at customers.region.","The query keeps only customer_id = 3, which you did not ask for."]},"sql":"SELECT\n  COUNT(*) AS orders\nFROM orders\nWHERE\n  customer_id = 3","result":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[1]],"truncated":false},"confidence":"unsure","doubts":["You asked about ''São Paulo'', but the query does not look at customers.region.","The query keeps only customer_id = 3, which you did not ask for."],"notes":[],"chart":null,"suggestions":[],"reading":"Read as: count of orders; from orders; where customer id is 3."},"conditions":"customer_id = 3"}],"doing":"Writing the report"}', '{"status":"answered","text":"São Paulo brings in the most, at 1,200.00. [1] That comes from 1 order. [2]","query":null,"sql":null,"result":null,"confidence":"unsure","doubts":["[2] You asked about ''São Paulo'', but the query does not look at customers.region.","[2] The query keeps only customer_id = 3, which you did not ask for."],"notes":[],"chart":null,"suggestions":[],"reading":""}', false);
INSERT INTO answers VALUES (7, '8e604dd5191474ff', 'sales', 'U0ASKER', 'How many orders in Q1 2025?', NULL, 'answered', 3, true, 1434, 0.050477027893066406, 1798918169.0684023, 1798918169.1188793, NULL, 'asked', NULL, '', 'none', NULL, false, 0, 0, 'none', false, 'Orders: 2.', 'SELECT
  COUNT(*) AS orders
FROM orders
WHERE
  ordered_at >= ''2025-01-01'' AND ordered_at < ''2025-04-01''', NULL, '{"status":"answered","text":"Orders: 2.","query":{"sql":"SELECT count(*) AS orders FROM orders WHERE ordered_at >= ''2025-01-01'' AND ordered_at < ''2025-04-01''","arguments":{},"example":null,"unasked_limit":null,"repairs":[],"doubts":[]},"sql":"SELECT\n  COUNT(*) AS orders\nFROM orders\nWHERE\n  ordered_at >= ''2025-01-01'' AND ordered_at < ''2025-04-01''","result":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[2]],"truncated":false},"confidence":"checked","doubts":[],"notes":[],"chart":null,"suggestions":[],"reading":"Read as: count of orders; from orders; period: ordered at is from ''2025-01-01'' and ordered at is before ''2025-04-01''."}', false);
INSERT INTO audit VALUES (1, 'sales', 'U0ASKER', 'query', 'SELECT c.region, SUM(o.amount) AS revenue FROM orders AS o JOIN customers AS c ON c.id = o.customer_id GROUP BY 1 ORDER BY 2 DESC', 1798918168.269272);
INSERT INTO audit VALUES (2, 'sales', 'U0ASKER', 'query', 'SELECT COUNT(*) AS orders FROM orders', 1798918168.3807652);
INSERT INTO audit VALUES (3, 'sales', 'U0ASKER', 'query', 'SELECT COUNT(*) AS orders FROM orders', 1798918168.4924488);
INSERT INTO audit VALUES (4, 'sales', 'U0MANAGER', 'query', 'SELECT COUNT(*) AS orders FROM orders WHERE status = ''paid''', 1798918168.5958905);
INSERT INTO audit VALUES (5, 'sales', 'U0MANAGER', 'query', 'SELECT COUNT(*) AS orders FROM orders WHERE status = ''paid''', 1798918168.6160867);
INSERT INTO audit VALUES (6, 'sales', 'U0MANAGER', 'query', 'SELECT COUNT(*) AS orders FROM orders WHERE status = ''paid''', 1798918168.6227095);
INSERT INTO audit VALUES (7, 'sales', 'U0MANAGER', 'query', 'SELECT COUNT(*) AS orders FROM orders WHERE status = ''paid''', 1798918168.6459198);
INSERT INTO audit VALUES (8, 'sales', 'U0ASKER', 'query', 'SELECT COUNT(*) AS orders FROM orders WHERE status = ''paid''', 1798918168.6530855);
INSERT INTO audit VALUES (9, 'sales', 'U0ASKER', 'query', 'SELECT COUNT(*) AS orders FROM orders', 1798918168.7844505);
INSERT INTO audit VALUES (10, 'sales', 'U0ASKER', 'query', 'SELECT c.region, SUM(o.amount) AS revenue FROM orders AS o JOIN customers AS c ON c.id = o.customer_id GROUP BY 1 ORDER BY 2 DESC', 1798918168.945669);
INSERT INTO audit VALUES (11, 'sales', 'U0ASKER', 'query', 'SELECT COUNT(*) AS orders FROM orders WHERE customer_id = 3', 1798918168.9913378);
INSERT INTO audit VALUES (12, 'sales', 'U0ASKER', 'query', 'SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-01-01'' AND ordered_at < ''2025-04-01''', 1798918169.1067233);
INSERT INTO audit VALUES (13, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-01-01'' AND ordered_at < ''2025-04-01''', 1798918169.339488);
INSERT INTO audit VALUES (14, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-01-01'' AND ordered_at < ''2025-04-01''', 1798918169.3465495);
INSERT INTO audit VALUES (15, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders', 1798918169.4038746);
INSERT INTO audit VALUES (16, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''', 1798918169.4050336);
INSERT INTO audit VALUES (17, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders', 1798918169.4069963);
INSERT INTO audit VALUES (18, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders', 1798918169.4550948);
INSERT INTO audit VALUES (19, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders', 1798918169.4558609);
INSERT INTO audit VALUES (20, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''', 1798918169.501483);
INSERT INTO audit VALUES (21, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders', 1798918169.5055172);
INSERT INTO audit VALUES (22, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''', 1798918169.508744);
INSERT INTO audit VALUES (23, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders', 1798918169.5135365);
INSERT INTO audit VALUES (24, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders', 1798918169.5284863);
INSERT INTO audit VALUES (25, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''', 1798918169.531955);
INSERT INTO audit VALUES (26, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders', 1798918169.532851);
INSERT INTO audit VALUES (27, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-01-01'' AND ordered_at < ''2025-04-01''', 1798918169.5879326);
INSERT INTO audit VALUES (28, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''', 1798918169.6089795);
INSERT INTO audit VALUES (29, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''', 1798918169.6638887);
INSERT INTO audit VALUES (30, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''', 1798918169.6805012);
INSERT INTO audit VALUES (31, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders', 1798918169.8397152);
INSERT INTO audit VALUES (32, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-01-01'' AND ordered_at < ''2025-04-01''', 1798918169.8437994);
INSERT INTO audit VALUES (33, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders', 1798918169.8448298);
INSERT INTO audit VALUES (34, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders', 1798918169.859567);
INSERT INTO audit VALUES (35, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders', 1798918169.8598);
INSERT INTO audit VALUES (36, 'sales', 'U0EDITOR', 'query', 'SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''', 1798918169.860567);
INSERT INTO citations VALUES ('8e604dd5191474ff', 1);
INSERT INTO comments VALUES (1, 3, 'U0ASKER', 'Open orders are not sales.', 1798918168.529622);
INSERT INTO comments VALUES (2, 3, 'U0MANAGER', 'Good catch.', 1798918168.6315956);
INSERT INTO comments VALUES (3, 5, 'U0ASKER', 'Still waiting.', 1798918168.853021);
INSERT INTO conversations VALUES ('9cadccb7df391aac', 'sales', 'U0ASKER', 'Revenue by region', false, false, 1798918168.179913);
INSERT INTO conversations VALUES ('75d68e57dca95e5a', 'sales', 'U0ASKER', 'How many orders?', true, false, 1798918168.3599646);
INSERT INTO conversations VALUES ('a664a86d47b81f63', 'sales', 'U0ASKER', 'How many sales have we made?', false, false, 1798918168.470749);
INSERT INTO conversations VALUES ('0271b5bfebd448e4', 'sales', 'U0ASKER', 'How many orders are there?', false, false, 1798918168.7532518);
INSERT INTO conversations VALUES ('8d122d504a6bfeb8', 'sales', 'U0ASKER', 'Why is revenue uneven?', false, false, 1798918168.9065769);
INSERT INTO conversations VALUES ('8e604dd5191474ff', 'sales', 'U0ASKER', 'How many orders in Q1 2025?', false, false, 1798918169.0674815);
INSERT INTO evidence VALUES (2, 1798918169.863788, 'The same SQL as the truth.', '{"truth":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[5]],"truncated":false},"truth_rows":1,"model":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[5]],"truncated":false},"model_rows":1,"text":""}');
INSERT INTO evidence VALUES (3, 1798918169.8707347, 'The same SQL as the truth.', '{"truth":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[5]],"truncated":false},"truth_rows":1,"model":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[5]],"truncated":false},"model_rows":1,"text":""}');
INSERT INTO evidence VALUES (1, 1798918169.8782783, 'The model gave 2, and the truth 1.', '{"truth":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[1]],"truncated":false},"truth_rows":1,"model":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[2]],"truncated":false},"model_rows":1,"text":""}');
INSERT INTO inbox VALUES ('C0SALES:1798918168.000001', 'C0SALES', '1798918168.000001', NULL, NULL, NULL, 1798918168.165233);
INSERT INTO inbox VALUES ('D0ASKER:1798918168.000014', 'D0ASKER', '1798918168.000014', NULL, NULL, NULL, 1798918168.3531365);
INSERT INTO inbox VALUES ('first-dm:U0ASKER', 'D0ASKER', NULL, NULL, NULL, NULL, 1798918168.3603506);
INSERT INTO inbox VALUES ('C0SALES:1798918168.000022', 'C0SALES', '1798918168.000022', NULL, NULL, NULL, 1798918168.463804);
INSERT INTO inbox VALUES ('C0SALES:1798918168.000046', 'C0SALES', '1798918168.000046', NULL, NULL, NULL, 1798918168.7457747);
INSERT INTO inbox VALUES ('interaction:trigger-00000060', 'C0SALES', NULL, NULL, NULL, NULL, 1798918168.8971105);
INSERT INTO inbox VALUES ('C0SALES:1798918169.000065', 'C0SALES', '1798918169.000065', NULL, NULL, NULL, 1798918169.0603304);
INSERT INTO messages VALUES ('proposal:1', 'proposal', '{"proposal": 1}', 'analysis:1', NULL, false, 'D0EDITOR', '1798918169.000079', NULL, '1798918169.000079', NULL, 1, 1, '{}', 1798918169.289241);
INSERT INTO messages VALUES ('answer:1', 'answer', '{"answer": 1, "repeat_question": false}', '9cadccb7df391aac', NULL, false, 'C0SALES', '1798918168.000001', NULL, '1798918168.000006', NULL, 4, 4, '{}', 1798918168.1836333);
INSERT INTO messages VALUES ('answer:5', 'answer', '{"answer": 5, "repeat_question": false}', '0271b5bfebd448e4', NULL, false, 'C0SALES', '1798918168.000046', NULL, '1798918168.000051', NULL, 4, 4, '{}', 1798918168.7545729);
INSERT INTO messages VALUES ('card:2:C0REVIEWS', 'card', '{"review": 2, "space": "sales", "key": "card:2", "kind": "card", "conversation": "0271b5bfebd448e4"}', '0271b5bfebd448e4', 'sales', true, 'C0REVIEWS', '1798918168.000059', NULL, '1798918168.000059', NULL, 1, 1, '{}', 1798918168.8604143);
INSERT INTO messages VALUES ('answer:2', 'answer', '{"answer": 2, "repeat_question": false}', '75d68e57dca95e5a', NULL, false, 'D0ASKER', '1798918168.000014', NULL, '1798918168.000017', NULL, 4, 4, '{}', 1798918168.3617098);
INSERT INTO messages VALUES ('run:1', 'run', '{"run": 1}', NULL, NULL, false, 'C0SALES', '1798918169.000084', NULL, '1798918169.000084', NULL, 3, 3, '{}', 1798918169.7815402);
INSERT INTO messages VALUES ('answer:3', 'answer', '{"answer": 3, "repeat_question": false}', 'a664a86d47b81f63', NULL, false, 'C0SALES', '1798918168.000022', NULL, '1798918168.000027', NULL, 4, 4, '{}', 1798918168.4719622);
INSERT INTO messages VALUES ('answer:6', 'answer', '{"answer": 6, "repeat_question": true}', '8d122d504a6bfeb8', NULL, false, 'C0SALES', '1798918168.000064', NULL, '1798918168.000064', NULL, 7, 7, '{}', 1798918168.909142);
INSERT INTO messages VALUES ('card:1:C0REVIEWS', 'card', '{"review": 1, "space": "sales", "key": "card:1", "kind": "card", "conversation": "a664a86d47b81f63"}', 'a664a86d47b81f63', 'sales', true, 'C0REVIEWS', '1798918168.000035', NULL, '1798918168.000035', NULL, 3, 3, '{}', 1798918168.5469313);
INSERT INTO messages VALUES ('answer:4', 'answer', '{"answer": 4, "repeat_question": false}', 'a664a86d47b81f63', NULL, false, 'C0SALES', '1798918168.000022', NULL, '1798918168.000045', NULL, 2, 2, '{}', 1798918168.6365683);
INSERT INTO messages VALUES ('answer:7', 'answer', '{"answer": 7, "repeat_question": false}', '8e604dd5191474ff', NULL, false, 'C0SALES', '1798918169.000065', NULL, '1798918169.000070', NULL, 3, 3, '{}', 1798918169.0688376);
INSERT INTO messages VALUES ('analysis:1', 'analysis', '{"analysis": 1}', 'analysis:1', NULL, false, 'D0EDITOR', '1798918169.000078', NULL, '1798918169.000078', NULL, 2, 2, '{}', 1798918169.2315843);
INSERT INTO profiles VALUES ('sales', '5cef1df109aacfa188a4234627b615fe8d2bf5c70153309a3b4786b5e6cececa', '{"scope":"59ce784b73a5d6481d7ad0c59a79aa33daeb891444385e12a727c73f4d1f2940","version":"44aacac709c0d2d995da","fresh_until":1798918168.2263544,"samples":[{"table":"orders","column":"status","values":["paid","open"],"complete":true,"repeats":true},{"table":"customers","column":"name","values":["Alpha Mills","Gamma Works","O''Beta & Sons"],"complete":true,"repeats":false},{"table":"customers","column":"region","values":["North","South","São Paulo"],"complete":true,"repeats":false}]}');
INSERT INTO proposals VALUES (1, 'sales', 1, 'U0EDITOR', NULL, 'open', 3, '{"old":null,"new":{"topic":"instructions","fields":{"text":"Quarters start in February."}},"items":[{"question":"How many orders in Q1 2025?","details":"SQL: SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-01-01'' AND ordered_at < ''2025-04-01''\nThe editor says: It uses calendar quarters; ours start in February.","truth":"","answer":7,"conversation":"8e604dd5191474ff","trial":null,"count":1,"troubled":1,"cause":""}],"effect":{"fixes":["Order count for the first quarter of 2025?"],"breaks":[],"unchanged":2,"copied":0,"unsteady":0,"ungraded":0,"filtered":false,"sampled":3,"benchmarks":3,"unjudged":[["How many orders in Q1 2025?","SELECT\n  COUNT(*) AS orders\nFROM orders\nWHERE\n  ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''"]]},"problem":""}');
INSERT INTO ratings VALUES (1, 'U0ASKER', 'sales', false, 'São Paulo looks high.', 1798918168.3339875);
INSERT INTO reviews VALUES (1, 3, 'sales', 'U0ASKER', 'corrected', 'U0MANAGER', false, 1798918168.527382);
INSERT INTO reviews VALUES (2, 5, 'sales', 'U0ASKER', 'open', NULL, false, 1798918168.851372);
INSERT INTO revisions VALUES ('sales', 1, '{"name": "sales", "description": "Orders and customers.", "data": "{folder}/shop.duckdb", "tables": {"orders": {}, "customers": {"columns": {"card_number": {"hidden": true}}}, "items": {}, "payments": {}}, "examples": [{"question": "How many customers do we have?", "sql": "SELECT count(*) AS customers FROM customers"}, {"question": "How many orders came from {region}?", "sql": "SELECT count(*) AS n FROM orders JOIN customers c ON c.id = customer_id WHERE c.region = :region"}], "sample_questions": ["How many customers do we have?"], "channels": ["C0SALES", "C0SHARED"], "review_channel": "C0REVIEWS", "access": {"ask": ["everyone"], "edit": ["U0EDITOR"], "manage": ["U0MANAGER"]}}', '{"customers": ["card_number", "id", "name", "region"], "items": ["order_id", "quantity"], "orders": ["amount", "customer_id", "id", "ordered_at", "status"], "payments": ["order_id", "paid"]}', 'command line', 'Applied sales.yaml', 1798918168.1362665);
INSERT INTO revisions VALUES ('sales', 2, '{"name": "sales", "description": "Orders and customers.", "data": "{folder}/shop.duckdb", "tables": {"orders": {}, "customers": {"columns": {"card_number": {"hidden": true}}}, "items": {}, "payments": {}}, "examples": [{"question": "How many customers do we have?", "sql": "SELECT count(*) AS customers FROM customers"}, {"question": "How many orders came from {region}?", "sql": "SELECT count(*) AS n FROM orders JOIN customers c ON c.id = customer_id WHERE c.region = :region"}], "sample_questions": ["How many customers do we have?"], "benchmarks": [{"question": "Order count for the first quarter of 2025?", "sql": "SELECT count(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''"}, {"question": "All orders?", "sql": "SELECT count(*) AS orders FROM orders"}, {"question": "Every order, counted?", "sql": "SELECT count(*) AS orders FROM orders"}], "channels": ["C0SALES", "C0SHARED"], "review_channel": "C0REVIEWS", "access": {"ask": ["everyone"], "edit": ["U0EDITOR"], "manage": ["U0MANAGER"]}}', '{"customers": ["card_number", "id", "name", "region"], "items": ["order_id", "quantity"], "orders": ["amount", "customer_id", "id", "ordered_at", "status"], "payments": ["order_id", "paid"]}', 'command line', 'Applied sales.yaml', 1798918168.159977);
INSERT INTO revisions VALUES ('sales', 3, '{"name": "sales", "description": "Orders and customers.", "data": "{folder}/shop.duckdb", "tables": {"orders": {}, "customers": {"columns": {"card_number": {"hidden": true}}}, "items": {}, "payments": {}}, "examples": [{"question": "How many customers do we have?", "sql": "SELECT count(*) AS customers FROM customers"}, {"question": "How many orders came from {region}?", "sql": "SELECT count(*) AS n FROM orders JOIN customers c ON c.id = customer_id WHERE c.region = :region"}, {"question": "How many sales have we made?", "sql": "SELECT count(*) AS orders FROM orders WHERE status = ''paid''"}], "sample_questions": ["How many customers do we have?"], "benchmarks": [{"question": "Order count for the first quarter of 2025?", "sql": "SELECT count(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''"}, {"question": "All orders?", "sql": "SELECT count(*) AS orders FROM orders"}, {"question": "Every order, counted?", "sql": "SELECT count(*) AS orders FROM orders"}], "channels": ["C0SALES", "C0SHARED"], "review_channel": "C0REVIEWS", "access": {"ask": ["everyone"], "edit": ["U0EDITOR"], "manage": ["U0MANAGER"]}}', '{"customers": ["card_number", "id", "name", "region"], "items": ["order_id", "quantity"], "orders": ["amount", "customer_id", "id", "ordered_at", "status"], "payments": ["order_id", "paid"]}', 'U0MANAGER', 'Saved example', 1798918168.6659033);
INSERT INTO runs VALUES (1, 'sales', 3, 'U0EDITOR', 'scripted', 'completed', '', NULL, false, false, 1798918169.7698214, true, 1798918169.7698987);
INSERT INTO spaces VALUES ('sales', 3, 2, '[]');
INSERT INTO trials VALUES (2, 1, 'All orders?', 'All orders?', 'chat', false, 'good', 'good', NULL, NULL, 'a4fe53970ae5621e0538c9f64d5c46443e5f37d6c652422f997e9ab42ac70cad', 0.037496837000162486, 776, 1798918169.863788, 'The same SQL as the truth.', '[]', 'SELECT count(*) AS orders FROM orders', 'SELECT
  COUNT(*) AS orders
FROM orders');
INSERT INTO trials VALUES (3, 1, 'Every order, counted?', 'Every order, counted?', 'chat', false, 'good', 'good', NULL, NULL, 'a4fe53970ae5621e0538c9f64d5c46443e5f37d6c652422f997e9ab42ac70cad', 0.03472396999995908, 778, 1798918169.8707347, 'The same SQL as the truth.', '[]', 'SELECT count(*) AS orders FROM orders', 'SELECT
  COUNT(*) AS orders
FROM orders');
INSERT INTO trials VALUES (1, 1, 'Order count for the first quarter of 2025?', 'Order count for the first quarter of 2025?', 'chat', false, 'bad', 'bad', NULL, NULL, 'f47623a7bb509e17ef77102d5293ee5226f6bfcd1e23bef0dc3808ca6e9e5124', 0.039383651000207465, 800, 1798918169.8782783, 'The model''s one value differs from the truth''s.', '["The truth filters on `ordered_at >= ''2025-02-01''` and `ordered_at < ''2025-05-01''`; the model filters on `ordered_at >= ''2025-01-01''` and `ordered_at < ''2025-04-01''`."]', 'SELECT count(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''', 'SELECT
  COUNT(*) AS orders
FROM orders
WHERE
  ordered_at >= ''2025-01-01'' AND ordered_at < ''2025-04-01''');
INSERT INTO usage VALUES ('questions:U0ASKER', 1798920000, 6);
INSERT INTO usage VALUES ('tokens:sales', 1798934400, 20677);
SELECT pg_catalog.setval('analyses_id_seq', 1, true);
SELECT pg_catalog.setval('answers_id_seq', 7, true);
SELECT pg_catalog.setval('audit_id_seq', 36, true);
SELECT pg_catalog.setval('comments_id_seq', 3, true);
SELECT pg_catalog.setval('jobs_id_seq', 61, true);
SELECT pg_catalog.setval('proposals_id_seq', 1, true);
SELECT pg_catalog.setval('reviews_id_seq', 2, true);
SELECT pg_catalog.setval('runs_id_seq', 1, true);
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
ALTER TABLE ONLY spaces
    ADD CONSTRAINT spaces_pkey PRIMARY KEY (name);
ALTER TABLE ONLY trials
    ADD CONSTRAINT trials_pkey PRIMARY KEY (id);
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
CREATE INDEX ix_comments_answer ON comments USING btree (answer);
CREATE INDEX ix_evidence_created_at ON evidence USING btree (created_at);
CREATE INDEX ix_inbox_chooser ON inbox USING btree (chooser);
CREATE INDEX ix_messages_conversation ON messages USING btree (conversation);
CREATE INDEX ix_proposals_space ON proposals USING btree (space);
CREATE INDEX ix_reviews_answer ON reviews USING btree (answer);
CREATE INDEX ix_runs_space ON runs USING btree (space);
CREATE INDEX ix_trials_fingerprint ON trials USING btree (fingerprint);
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
ALTER TABLE ONLY trials
    ADD CONSTRAINT trials_run_fkey FOREIGN KEY (run) REFERENCES runs(id);
