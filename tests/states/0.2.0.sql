BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0003');
CREATE TABLE analyses (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	space TEXT NOT NULL, 
	author TEXT NOT NULL, 
	lens JSON, 
	report TEXT NOT NULL
);
INSERT INTO "analyses" VALUES(1,'sales','U0EDITOR',NULL,'{"way":"debug","space":"sales","items":[],"done":true,"claims":[],"proposed":1,"unsound":0,"repeated":0,"problem":""}');
CREATE TABLE answers (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	conversation TEXT NOT NULL, 
	space TEXT NOT NULL, 
	asker TEXT NOT NULL, 
	question TEXT NOT NULL, 
	regenerates INTEGER, 
	status TEXT NOT NULL, 
	revision INTEGER, 
	finished BOOLEAN NOT NULL, 
	tokens INTEGER NOT NULL, 
	seconds DOUBLE, 
	created_at DOUBLE NOT NULL, 
	ran_at DOUBLE, 
	lens JSON, 
	origin TEXT NOT NULL, 
	author TEXT, 
	note TEXT NOT NULL, 
	verdict TEXT NOT NULL, 
	reviewer TEXT, 
	stop BOOLEAN NOT NULL, 
	ups INTEGER NOT NULL, 
	downs INTEGER NOT NULL, 
	rating TEXT NOT NULL, 
	flagged BOOLEAN NOT NULL, 
	text TEXT NOT NULL, 
	sql TEXT, 
	research TEXT, 
	outcome TEXT, 
	expired BOOLEAN NOT NULL, scheduled INTEGER, 
	FOREIGN KEY(conversation) REFERENCES conversations (id) ON DELETE CASCADE
);
INSERT INTO "answers" VALUES(1,'fc729fb2d62f72b8','sales','U0ASKER','Revenue by region',NULL,'answered',2,1,1418,8.5416316986083984375e-02,1.79890042721391224859e+09,1.79890042729932856562e+09,NULL,'asked',NULL,'','none',NULL,0,0,1,'down',1,'Of these 3 rows, revenue is highest for São Paulo (1,200.00) and lowest for South (50.25).','SELECT
  c.region,
  SUM(o.amount) AS revenue
FROM orders AS o
JOIN customers AS c
  ON c.id = o.customer_id
GROUP BY
  1
ORDER BY
  2 DESC',NULL,'{"status":"answered","text":"Of these 3 rows, revenue is highest for São Paulo (1,200.00) and lowest for South (50.25).","query":{"sql":"SELECT c.region, sum(o.amount) AS revenue FROM orders o JOIN customers c ON c.id = o.customer_id GROUP BY 1 ORDER BY 2 DESC","arguments":{},"example":null,"unasked_limit":null,"repairs":[],"doubts":[]},"sql":"SELECT\n  c.region,\n  SUM(o.amount) AS revenue\nFROM orders AS o\nJOIN customers AS c\n  ON c.id = o.customer_id\nGROUP BY\n  1\nORDER BY\n  2 DESC","result":{"columns":[{"name":"region","kind":"text"},{"name":"revenue","kind":"decimal"}],"rows":[["São Paulo","1200.00"],["North","310.50"],["South","50.25"]],"truncated":false},"confidence":"checked","doubts":[],"notes":[],"chart":{"kind":"bar","x":0,"measures":[1],"split":null},"suggestions":[],"reading":"Read as: total amount by region; from orders, customers.","uploads":[]}',0,NULL);
INSERT INTO "answers" VALUES(2,'091999ada7362fda','sales','U0ASKER','How many orders?',NULL,'answered',2,1,1371,2.3933887481689453125e-02,1.7989004273646330834e+09,1.79890042738856697083e+09,NULL,'asked',NULL,'','none',NULL,0,0,0,'none',0,'Orders: 5.','SELECT
  COUNT(*) AS orders
FROM orders',NULL,'{"status":"answered","text":"Orders: 5.","query":{"sql":"SELECT count(*) AS orders FROM orders","arguments":{},"example":null,"unasked_limit":null,"repairs":[],"doubts":[]},"sql":"SELECT\n  COUNT(*) AS orders\nFROM orders","result":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[5]],"truncated":false},"confidence":"checked","doubts":[],"notes":[],"chart":null,"suggestions":[{"space":"sales","text":"How many customers do we have?"}],"reading":"Read as: count of orders; from orders.","uploads":[]}',0,NULL);
INSERT INTO "answers" VALUES(3,'f47c73cb54b87b8c','sales','U0ASKER','How many sales have we made?',NULL,'answered',2,1,754,2.4206638336181640625e-02,1.7989004274459483623e+09,1.79890042747015500065e+09,NULL,'asked',NULL,'','corrected','U0MANAGER',0,0,0,'none',1,'Orders: 5.','SELECT
  COUNT(*) AS orders
FROM orders',NULL,'{"status":"answered","text":"Orders: 5.","query":{"sql":"SELECT count(*) AS orders FROM orders","arguments":{},"example":null,"unasked_limit":null,"repairs":[],"doubts":["You asked about “have we made”, but the query does not filter on anything."]},"sql":"SELECT\n  COUNT(*) AS orders\nFROM orders","result":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[5]],"truncated":false},"confidence":"unsure","doubts":["You asked about “have we made”, but the query does not filter on anything."],"notes":[],"chart":null,"suggestions":[],"reading":"Read as: count of orders; from orders.","uploads":[]}',0,NULL);
INSERT INTO "answers" VALUES(4,'f47c73cb54b87b8c','sales','U0ASKER','How many sales have we made?',3,'answered',2,1,629,3.2340526580810546875e-02,1.79890042756541705128e+09,1.79890042759775757794e+09,NULL,'correction','U0MANAGER','Good catch.','none',NULL,0,0,0,'none',0,'Orders: 3.','SELECT
  COUNT(*) AS orders
FROM orders
WHERE
  status = ''paid''',NULL,'{"status":"answered","text":"Orders: 3.","query":{"sql":"SELECT count(*) AS orders FROM orders WHERE status = ''paid''","arguments":{},"example":null,"unasked_limit":null,"repairs":[],"doubts":null},"sql":"SELECT\n  COUNT(*) AS orders\nFROM orders\nWHERE\n  status = ''paid''","result":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[3]],"truncated":false},"confidence":"checked","doubts":[],"notes":[],"chart":null,"suggestions":[],"reading":"Read as: count of orders; from orders; where status is ''paid''.","uploads":[]}',0,NULL);
INSERT INTO "answers" VALUES(5,'756ed269ac2203e5','sales','U0ASKER','How many orders are there?',NULL,'answered',3,1,1402,2.68132686614990234375e-02,1.7989004276368744373e+09,1.79890042766368770605e+09,NULL,'asked',NULL,'','requested',NULL,0,0,0,'none',1,'Orders: 5.','SELECT
  COUNT(*) AS orders
FROM orders',NULL,'{"status":"answered","text":"Orders: 5.","query":{"sql":"SELECT count(*) AS orders FROM orders","arguments":{},"example":null,"unasked_limit":null,"repairs":[],"doubts":[]},"sql":"SELECT\n  COUNT(*) AS orders\nFROM orders","result":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[5]],"truncated":false},"confidence":"checked","doubts":[],"notes":[],"chart":null,"suggestions":[],"reading":"Read as: count of orders; from orders.","uploads":[]}',0,NULL);
INSERT INTO "answers" VALUES(6,'699d925571e1a5d1','sales','U0ASKER','Why is revenue uneven?',NULL,'answered',3,1,2789,1.00148916244506835937e-01,1.79890042772312116624e+09,1798900427.82327,NULL,'asked',NULL,'','none',NULL,0,0,0,'none',0,'São Paulo brings in the most, at 1,200.00. [1] That comes from 1 order. [2]',NULL,'{"plan":["What is revenue by region?","How many orders are there?"],"findings":[{"question":"What is revenue by region?","outcome":{"status":"answered","text":"Of these 3 rows, revenue is highest for São Paulo (1,200.00) and lowest for South (50.25).","query":{"sql":"SELECT c.region, sum(o.amount) AS revenue FROM orders o JOIN customers c ON c.id = o.customer_id GROUP BY 1 ORDER BY 2 DESC","arguments":{},"example":null,"unasked_limit":null,"repairs":[],"doubts":[]},"sql":"SELECT\n  c.region,\n  SUM(o.amount) AS revenue\nFROM orders AS o\nJOIN customers AS c\n  ON c.id = o.customer_id\nGROUP BY\n  1\nORDER BY\n  2 DESC","result":{"columns":[{"name":"region","kind":"text"},{"name":"revenue","kind":"decimal"}],"rows":[["São Paulo","1200.00"],["North","310.50"],["South","50.25"]],"truncated":false},"confidence":"checked","doubts":[],"notes":[],"chart":null,"suggestions":[],"reading":"Read as: total amount by region; from orders, customers.","uploads":[]},"conditions":""},{"question":"How many orders did São Paulo place?","outcome":{"status":"answered","text":"Orders: 1.","query":{"sql":"SELECT count(*) AS orders FROM orders WHERE customer_id = 3","arguments":{},"example":null,"unasked_limit":null,"repairs":[],"doubts":["You asked about ''São Paulo'', but the query does not look at customers.region.","The query keeps only customer_id = 3, which you did not ask for."]},"sql":"SELECT\n  COUNT(*) AS orders\nFROM orders\nWHERE\n  customer_id = 3","result":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[1]],"truncated":false},"confidence":"unsure","doubts":["You asked about ''São Paulo'', but the query does not look at customers.region.","The query keeps only customer_id = 3, which you did not ask for."],"notes":[],"chart":null,"suggestions":[],"reading":"Read as: count of orders; from orders; where customer id is 3.","uploads":[]},"conditions":"customer_id = 3"}],"doing":"Writing the report"}','{"status":"answered","text":"São Paulo brings in the most, at 1,200.00. [1] That comes from 1 order. [2]","query":null,"sql":null,"result":null,"confidence":"unsure","doubts":["[2] You asked about ''São Paulo'', but the query does not look at customers.region.","[2] The query keeps only customer_id = 3, which you did not ask for."],"notes":[],"chart":null,"suggestions":[],"reading":"","uploads":[]}',0,NULL);
INSERT INTO "answers" VALUES(7,'33028936a0e28d39','sales','U0ASKER','How many orders in Q1 2025?',NULL,'answered',3,1,1434,2.9716968536376953125e-02,1.79890042785490417479e+09,1.79890042788462114339e+09,NULL,'asked',NULL,'','none',NULL,0,0,0,'none',0,'Orders: 2.','SELECT
  COUNT(*) AS orders
FROM orders
WHERE
  ordered_at >= ''2025-01-01'' AND ordered_at < ''2025-04-01''',NULL,'{"status":"answered","text":"Orders: 2.","query":{"sql":"SELECT count(*) AS orders FROM orders WHERE ordered_at >= ''2025-01-01'' AND ordered_at < ''2025-04-01''","arguments":{},"example":null,"unasked_limit":null,"repairs":[],"doubts":[]},"sql":"SELECT\n  COUNT(*) AS orders\nFROM orders\nWHERE\n  ordered_at >= ''2025-01-01'' AND ordered_at < ''2025-04-01''","result":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[2]],"truncated":false},"confidence":"checked","doubts":[],"notes":[],"chart":null,"suggestions":[],"reading":"Read as: count of orders; from orders; period: ordered at is from ''2025-01-01'' and ordered at is before ''2025-04-01''.","uploads":[]}',0,NULL);
INSERT INTO "answers" VALUES(8,'73c2bc1e620ce8ca','sales','U0COLLEAGUE','Shared a file',NULL,'answered',NULL,1,0,NULL,1.79890043124511027341e+09,NULL,NULL,'file',NULL,'','none',NULL,0,0,0,'none',0,'I read Targets.csv as the table targets: 2 rows and 3 columns, from the header on line 3 down.
region (text), target (decimal) and owner (text)',NULL,NULL,'{"status":"answered","text":"I read Targets.csv as the table targets: 2 rows and 3 columns, from the header on line 3 down.\nregion (text), target (decimal) and owner (text)","query":null,"sql":null,"result":null,"confidence":null,"doubts":[],"notes":[],"chart":null,"suggestions":[],"reading":"","uploads":[]}',0,NULL);
INSERT INTO "answers" VALUES(9,'73c2bc1e620ce8ca','sales','U0COLLEAGUE','What is the total target?',NULL,'answered',3,1,1454,1.72485828399658203125e-01,1.7989004312466902733e+09,1.79890043141917610166e+09,NULL,'asked',NULL,'','none',NULL,0,0,0,'none',0,'Total: 1,200.75.','SELECT
  SUM(target) AS total
FROM targets',NULL,'{"status":"answered","text":"Total: 1,200.75.","query":{"sql":"SELECT sum(target) AS total FROM targets","arguments":{},"example":null,"unasked_limit":null,"repairs":[],"doubts":[]},"sql":"SELECT\n  SUM(target) AS total\nFROM targets","result":{"columns":[{"name":"total","kind":"decimal"}],"rows":[["1200.75"]],"truncated":false},"confidence":"checked","doubts":[],"notes":["This uses Targets.csv."],"chart":null,"suggestions":[],"reading":"Read as: total target; from targets.","uploads":["targets"]}',0,NULL);
INSERT INTO "answers" VALUES(10,'009412414d31d079','sales','U0COLLEAGUE','How many customers do we have?',NULL,'answered',3,1,0,1.5556812286376953125e-02,1.79890043145165824892e+09,1.79890043146721506119e+09,NULL,'asked',NULL,'','none',NULL,0,0,0,'none',0,'Customers: 3.','SELECT
  COUNT(*) AS customers
FROM customers',NULL,'{"status":"answered","text":"Customers: 3.","query":{"sql":"SELECT count(*) AS customers FROM customers","arguments":{},"example":"How many customers do we have?","unasked_limit":null,"repairs":[],"doubts":null},"sql":"SELECT\n  COUNT(*) AS customers\nFROM customers","result":{"columns":[{"name":"customers","kind":"integer"}],"rows":[[3]],"truncated":false},"confidence":"verified","doubts":[],"notes":[],"chart":null,"suggestions":[],"reading":"Read as: count of customers; from customers.","uploads":[]}',0,NULL);
CREATE TABLE audit (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	space TEXT NOT NULL, 
	person TEXT NOT NULL, 
	purpose TEXT NOT NULL, 
	sql TEXT NOT NULL, 
	created_at DOUBLE NOT NULL
);
INSERT INTO "audit" VALUES(1,'sales','U0ASKER','query','SELECT c.region, SUM(o.amount) AS revenue FROM orders AS o JOIN customers AS c ON c.id = o.customer_id GROUP BY 1 ORDER BY 2 DESC',1798900427.29009);
INSERT INTO "audit" VALUES(2,'sales','U0ASKER','query','SELECT COUNT(*) AS orders FROM orders',1.79890042738244318966e+09);
INSERT INTO "audit" VALUES(3,'sales','U0ASKER','query','SELECT COUNT(*) AS orders FROM orders',1.79890042746307539942e+09);
INSERT INTO "audit" VALUES(4,'sales','U0MANAGER','query','SELECT COUNT(*) AS orders FROM orders WHERE status = ''paid''',1.79890042753545665744e+09);
INSERT INTO "audit" VALUES(5,'sales','U0MANAGER','query','SELECT COUNT(*) AS orders FROM orders WHERE status = ''paid''',1.79890042754992628094e+09);
INSERT INTO "audit" VALUES(6,'sales','U0MANAGER','query','SELECT COUNT(*) AS orders FROM orders WHERE status = ''paid''',1.79890042755602288246e+09);
INSERT INTO "audit" VALUES(7,'sales','U0MANAGER','query','SELECT COUNT(*) AS orders FROM orders WHERE status = ''paid''',1.79890042757498192782e+09);
INSERT INTO "audit" VALUES(8,'sales','U0ASKER','query','SELECT COUNT(*) AS orders FROM orders WHERE status = ''paid''',1.79890042758361196517e+09);
INSERT INTO "audit" VALUES(9,'sales','U0ASKER','query','SELECT COUNT(*) AS orders FROM orders',1.79890042765882372851e+09);
INSERT INTO "audit" VALUES(10,'sales','U0ASKER','query','SELECT c.region, SUM(o.amount) AS revenue FROM orders AS o JOIN customers AS c ON c.id = o.customer_id GROUP BY 1 ORDER BY 2 DESC',1.79890042775168704984e+09);
INSERT INTO "audit" VALUES(11,'sales','U0ASKER','query','SELECT COUNT(*) AS orders FROM orders WHERE customer_id = 3',1.79890042779301476474e+09);
INSERT INTO "audit" VALUES(12,'sales','U0ASKER','query','SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-01-01'' AND ordered_at < ''2025-04-01''',1.79890042787719798091e+09);
INSERT INTO "audit" VALUES(13,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders',1.79890042798976206774e+09);
INSERT INTO "audit" VALUES(14,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-01-01'' AND ordered_at < ''2025-04-01''',1.79890042799145579333e+09);
INSERT INTO "audit" VALUES(15,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders',1.79890042799960470196e+09);
INSERT INTO "audit" VALUES(16,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-01-01'' AND ordered_at < ''2025-04-01''',1.79890042800508165362e+09);
INSERT INTO "audit" VALUES(17,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders',1.79890042800813174245e+09);
INSERT INTO "audit" VALUES(18,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders',1.79890042801040029524e+09);
INSERT INTO "audit" VALUES(19,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''',1.79890042801943397516e+09);
INSERT INTO "audit" VALUES(20,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''',1.79890042805561757091e+09);
INSERT INTO "audit" VALUES(21,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''',1.79890042805901479716e+09);
INSERT INTO "audit" VALUES(22,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders',1.79890042806176352497e+09);
INSERT INTO "audit" VALUES(23,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders',1.79890042807266402249e+09);
INSERT INTO "audit" VALUES(24,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''',1.7989004280771965981e+09);
INSERT INTO "audit" VALUES(25,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders',1.7989004280819613933e+09);
INSERT INTO "audit" VALUES(26,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders',1.7989004280862808228e+09);
INSERT INTO "audit" VALUES(27,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-01-01'' AND ordered_at < ''2025-04-01''',1.79890042810162281987e+09);
INSERT INTO "audit" VALUES(28,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''',1.79890042810842514043e+09);
INSERT INTO "audit" VALUES(29,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''',1.79890042812190079687e+09);
INSERT INTO "audit" VALUES(30,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''',1.79890042812774300575e+09);
INSERT INTO "audit" VALUES(31,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-01-01'' AND ordered_at < ''2025-04-01''',1.79890042818102598187e+09);
INSERT INTO "audit" VALUES(32,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders',1.79890042818252778055e+09);
INSERT INTO "audit" VALUES(33,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders',1.79890042818934607505e+09);
INSERT INTO "audit" VALUES(34,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders',1.79890042819675350185e+09);
INSERT INTO "audit" VALUES(35,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''',1.79890042819871830937e+09);
INSERT INTO "audit" VALUES(36,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders',1.79890042820241427426e+09);
INSERT INTO "audit" VALUES(37,'sales','U0COLLEAGUE','query','SELECT SUM(target) AS total FROM targets',1.79890043140986657143e+09);
INSERT INTO "audit" VALUES(38,'sales','U0COLLEAGUE','query','SELECT COUNT(*) AS customers FROM customers',1.79890043146048545842e+09);
CREATE TABLE choices (
	person TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	space TEXT NOT NULL, 
	PRIMARY KEY (person, channel), 
	FOREIGN KEY(space) REFERENCES spaces (name)
);
CREATE TABLE citations (
	conversation TEXT NOT NULL, 
	analysis INTEGER NOT NULL, 
	PRIMARY KEY (conversation, analysis), 
	FOREIGN KEY(analysis) REFERENCES analyses (id) ON DELETE CASCADE
);
INSERT INTO "citations" VALUES('33028936a0e28d39',1);
CREATE TABLE comments (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	answer INTEGER NOT NULL, 
	author TEXT NOT NULL, 
	text TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	FOREIGN KEY(answer) REFERENCES answers (id) ON DELETE CASCADE
);
INSERT INTO "comments" VALUES(1,3,'U0ASKER','Open orders are not sales.',1.79890042748817515372e+09);
INSERT INTO "comments" VALUES(2,3,'U0MANAGER','Good catch.',1.79890042756514215464e+09);
INSERT INTO "comments" VALUES(3,5,'U0ASKER','Still waiting.',1.79890042769336509697e+09);
CREATE TABLE conversations (
	id TEXT NOT NULL, 
	space TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	title TEXT NOT NULL, 
	private BOOLEAN NOT NULL, 
	crowded BOOLEAN NOT NULL, 
	created_at DOUBLE NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(space) REFERENCES spaces (name)
);
INSERT INTO "conversations" VALUES('fc729fb2d62f72b8','sales','U0ASKER','Revenue by region',0,0,1.79890042721110630027e+09);
INSERT INTO "conversations" VALUES('091999ada7362fda','sales','U0ASKER','How many orders?',1,0,1.79890042736336922641e+09);
INSERT INTO "conversations" VALUES('f47c73cb54b87b8c','sales','U0ASKER','How many sales have we made?',0,0,1.79890042744533872609e+09);
INSERT INTO "conversations" VALUES('756ed269ac2203e5','sales','U0ASKER','How many orders are there?',0,0,1.79890042763633084292e+09);
INSERT INTO "conversations" VALUES('699d925571e1a5d1','sales','U0ASKER','Why is revenue uneven?',0,0,1.79890042772257041929e+09);
INSERT INTO "conversations" VALUES('33028936a0e28d39','sales','U0ASKER','How many orders in Q1 2025?',0,0,1.79890042785434031485e+09);
INSERT INTO "conversations" VALUES('73c2bc1e620ce8ca','sales','U0COLLEAGUE','What is the total target?',0,0,1.79890043124416947363e+09);
INSERT INTO "conversations" VALUES('009412414d31d079','sales','U0COLLEAGUE','How many customers do we have?',0,0,1.79890043145110034941e+09);
CREATE TABLE evidence (
	trial INTEGER NOT NULL, 
	created_at DOUBLE NOT NULL, 
	reason TEXT NOT NULL, 
	shown TEXT NOT NULL, 
	PRIMARY KEY (trial), 
	FOREIGN KEY(trial) REFERENCES trials (id)
);
INSERT INTO "evidence" VALUES(1,1.79890042820506310464e+09,'The model gave 2, and the truth 1.','{"truth":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[1]],"truncated":false},"truth_rows":1,"model":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[2]],"truncated":false},"model_rows":1,"text":""}');
INSERT INTO "evidence" VALUES(2,1.79890042821210908888e+09,'The same SQL as the truth.','{"truth":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[5]],"truncated":false},"truth_rows":1,"model":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[5]],"truncated":false},"model_rows":1,"text":""}');
INSERT INTO "evidence" VALUES(3,1.79890042820661973958e+09,'The same SQL as the truth.','{"truth":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[5]],"truncated":false},"truth_rows":1,"model":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[5]],"truncated":false},"model_rows":1,"text":""}');
CREATE TABLE inbox (
	"key" TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	thread TEXT, 
	said JSON, 
	chooser TEXT, 
	moved_to TEXT, 
	created_at DOUBLE NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "inbox" VALUES('C0SALES:1798900427.000001','C0SALES','1798900427.000001',NULL,NULL,NULL,1.79890042720215845113e+09);
INSERT INTO "inbox" VALUES('D0ASKER:1798900427.000014','D0ASKER','1798900427.000014',NULL,NULL,NULL,1.79890042735820722581e+09);
INSERT INTO "inbox" VALUES('first-dm:U0ASKER','D0ASKER',NULL,NULL,NULL,NULL,1.79890042736378407478e+09);
INSERT INTO "inbox" VALUES('C0SALES:1798900427.000022','C0SALES','1798900427.000022',NULL,NULL,NULL,1.79890042744070434571e+09);
INSERT INTO "inbox" VALUES('C0SALES:1798900427.000046','C0SALES','1798900427.000046',NULL,NULL,NULL,1.79890042763110470768e+09);
INSERT INTO "inbox" VALUES('interaction:trigger-00000060','C0SALES',NULL,NULL,NULL,NULL,1.79890042771871733664e+09);
INSERT INTO "inbox" VALUES('C0SALES:1798900427.000065','C0SALES','1798900427.000065',NULL,NULL,NULL,1.7989004278491864204e+09);
INSERT INTO "inbox" VALUES('C0SALES:1798900431.000086','C0SALES','1798900431.000086',NULL,NULL,NULL,1.79890043123674583437e+09);
INSERT INTO "inbox" VALUES('file:73c2bc1e620ce8ca:F00000085','',NULL,NULL,NULL,NULL,1.79890043124452495577e+09);
INSERT INTO "inbox" VALUES('C0SALES:1798900431.000093','C0SALES','1798900431.000093',NULL,NULL,NULL,1.79890043144685602186e+09);
CREATE TABLE jobs (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	kind TEXT NOT NULL, 
	payload JSON NOT NULL, 
	"key" TEXT, 
	lane TEXT, 
	position DOUBLE NOT NULL, 
	priority INTEGER NOT NULL, 
	lease TEXT, 
	attempts INTEGER NOT NULL, 
	due_at DOUBLE NOT NULL, 
	UNIQUE ("key")
);
CREATE TABLE messages (
	"key" TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	subject JSON NOT NULL, 
	conversation TEXT, 
	space TEXT, 
	confidential BOOLEAN NOT NULL, 
	channel TEXT NOT NULL, 
	thread TEXT, 
	only_for TEXT, 
	ts TEXT, 
	lands_by DOUBLE, 
	version INTEGER NOT NULL, 
	sent_version INTEGER NOT NULL, 
	files JSON NOT NULL, 
	created_at DOUBLE NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "messages" VALUES('answer:1','answer','{"answer": 1, "repeat_question": false}','fc729fb2d62f72b8',NULL,0,'C0SALES','1798900427.000001',NULL,'1798900427.000006',NULL,4,4,'{}',1.7989004272148320675e+09);
INSERT INTO "messages" VALUES('answer:2','answer','{"answer": 2, "repeat_question": false}','091999ada7362fda',NULL,0,'D0ASKER','1798900427.000014',NULL,'1798900427.000017',NULL,4,4,'{}',1.79890042736488795275e+09);
INSERT INTO "messages" VALUES('answer:3','answer','{"answer": 3, "repeat_question": false}','f47c73cb54b87b8c',NULL,0,'C0SALES','1798900427.000022',NULL,'1798900427.000027',NULL,4,4,'{}',1.79890042744624805443e+09);
INSERT INTO "messages" VALUES('card:1:C0REVIEWS','card','{"review": 1, "space": "sales", "key": "card:1", "kind": "card", "conversation": "f47c73cb54b87b8c"}','f47c73cb54b87b8c','sales',1,'C0REVIEWS','1798900427.000035',NULL,'1798900427.000035',NULL,3,3,'{}',1.79890042749941301341e+09);
INSERT INTO "messages" VALUES('answer:4','answer','{"answer": 4, "repeat_question": false}','f47c73cb54b87b8c',NULL,0,'C0SALES','1798900427.000022',NULL,'1798900427.000045',NULL,2,2,'{}',1.79890042756641864779e+09);
INSERT INTO "messages" VALUES('answer:5','answer','{"answer": 5, "repeat_question": false}','756ed269ac2203e5',NULL,0,'C0SALES','1798900427.000046',NULL,'1798900427.000051',NULL,4,4,'{}',1.79890042763715600968e+09);
INSERT INTO "messages" VALUES('card:2:C0REVIEWS','card','{"review": 2, "space": "sales", "key": "card:2", "kind": "card", "conversation": "756ed269ac2203e5"}','756ed269ac2203e5','sales',1,'C0REVIEWS','1798900427.000059',NULL,'1798900427.000059',NULL,1,1,'{}',1.79890042769755268098e+09);
INSERT INTO "messages" VALUES('answer:6','answer','{"answer": 6, "repeat_question": true}','699d925571e1a5d1',NULL,0,'C0SALES','1798900427.000064',NULL,'1798900427.000064',NULL,7,7,'{}',1.79890042772406029696e+09);
INSERT INTO "messages" VALUES('answer:7','answer','{"answer": 7, "repeat_question": false}','33028936a0e28d39',NULL,0,'C0SALES','1798900427.000065',NULL,'1798900427.000070',NULL,3,3,'{}',1.79890042785518026353e+09);
INSERT INTO "messages" VALUES('analysis:1','analysis','{"analysis": 1}','analysis:1',NULL,0,'D0EDITOR','1798900427.000078',NULL,'1798900427.000078',NULL,2,2,'{}',1.79890042792941379549e+09);
INSERT INTO "messages" VALUES('proposal:1','proposal','{"proposal": 1}','analysis:1',NULL,0,'D0EDITOR','1798900428.000079',NULL,'1798900428.000079',NULL,1,1,'{}',1.79890042795160722734e+09);
INSERT INTO "messages" VALUES('run:1','run','{"run": 1}',NULL,NULL,0,'C0SALES','1798900428.000084',NULL,'1798900428.000084',NULL,3,3,'{}',1.79890042814912676813e+09);
INSERT INTO "messages" VALUES('answer:8','answer','{"answer": 8, "repeat_question": false}','73c2bc1e620ce8ca',NULL,0,'C0SALES','1798900431.000086',NULL,'1798900431.000091',NULL,2,2,'{}',1.79890043124587392805e+09);
INSERT INTO "messages" VALUES('answer:9','answer','{"answer": 9, "repeat_question": false}','73c2bc1e620ce8ca',NULL,0,'C0SALES','1798900431.000086',NULL,'1798900431.000092',NULL,3,3,'{}',1.79890043124687814711e+09);
INSERT INTO "messages" VALUES('answer:10','answer','{"answer": 10, "repeat_question": false}','009412414d31d079',NULL,0,'C0SALES','1798900431.000093',NULL,'1798900431.000098',NULL,2,2,'{}',1.79890043145191979405e+09);
CREATE TABLE periods (
	"key" TEXT NOT NULL, 
	PRIMARY KEY ("key")
);
CREATE TABLE profiles (
	space TEXT NOT NULL, 
	lens TEXT NOT NULL, 
	profile TEXT NOT NULL, 
	PRIMARY KEY (space, lens), 
	FOREIGN KEY(space) REFERENCES spaces (name)
);
INSERT INTO "profiles" VALUES('sales','5cef1df109aacfa188a4234627b615fe8d2bf5c70153309a3b4786b5e6cececa','{"scope":"4c80b8640accfdc2b1cb8a9ed3d652dbbc5c466ec141032e54eee1f51d1e4dab","version":"e43179131ebc19ea4465","fresh_until":1798900427.2529256,"samples":[{"table":"orders","column":"status","values":["paid","open"],"complete":true,"repeats":true},{"table":"customers","column":"name","values":["Alpha Mills","Gamma Works","O''Beta & Sons"],"complete":true,"repeats":false},{"table":"customers","column":"region","values":["North","South","São Paulo"],"complete":true,"repeats":false}]}');
CREATE TABLE proposals (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	space TEXT NOT NULL, 
	analysis INTEGER, 
	author TEXT NOT NULL, 
	lens JSON, 
	state TEXT NOT NULL, 
	revision INTEGER, 
	body TEXT NOT NULL, 
	FOREIGN KEY(analysis) REFERENCES analyses (id)
);
INSERT INTO "proposals" VALUES(1,'sales',1,'U0EDITOR',NULL,'open',3,'{"old":null,"new":{"topic":"instructions","fields":{"text":"Quarters start in February."}},"items":[{"question":"How many orders in Q1 2025?","details":"SQL: SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-01-01'' AND ordered_at < ''2025-04-01''\nThe editor says: It uses calendar quarters; ours start in February.","truth":"","answer":7,"conversation":"33028936a0e28d39","trial":null,"count":1,"troubled":1,"cause":""}],"effect":{"fixes":["Order count for the first quarter of 2025?"],"breaks":[],"unchanged":2,"copied":0,"unsteady":0,"ungraded":0,"filtered":false,"sampled":3,"benchmarks":3,"unjudged":[["How many orders in Q1 2025?","SELECT\n  COUNT(*) AS orders\nFROM orders\nWHERE\n  ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''"]]},"problem":""}');
CREATE TABLE ratings (
	answer INTEGER NOT NULL, 
	person TEXT NOT NULL, 
	space TEXT NOT NULL, 
	up BOOLEAN NOT NULL, 
	complaint TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	PRIMARY KEY (answer, person), 
	FOREIGN KEY(answer) REFERENCES answers (id) ON DELETE CASCADE
);
INSERT INTO "ratings" VALUES(1,'U0ASKER','sales',0,'São Paulo looks high.',1.79890042734161019325e+09);
CREATE TABLE reviews (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	answer INTEGER NOT NULL, 
	space TEXT NOT NULL, 
	requester TEXT NOT NULL, 
	state TEXT NOT NULL, 
	manager TEXT, 
	reminded BOOLEAN NOT NULL, 
	created_at DOUBLE NOT NULL, 
	FOREIGN KEY(answer) REFERENCES answers (id) ON DELETE CASCADE
);
INSERT INTO "reviews" VALUES(1,3,'sales','U0ASKER','corrected','U0MANAGER',0,1.79890042748696970934e+09);
INSERT INTO "reviews" VALUES(2,5,'sales','U0ASKER','open',NULL,0,1.79890042769263100623e+09);
CREATE TABLE revisions (
	space TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	spec JSON NOT NULL, 
	accepted_columns JSON NOT NULL, 
	author TEXT NOT NULL, 
	note TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	PRIMARY KEY (space, number), 
	FOREIGN KEY(space) REFERENCES spaces (name)
);
INSERT INTO "revisions" VALUES('sales',1,'{"name": "sales", "description": "Orders and customers.", "data": "{folder}/shop.duckdb", "tables": {"orders": {}, "customers": {"columns": {"card_number": {"hidden": true}}}, "items": {}, "payments": {}}, "examples": [{"question": "How many customers do we have?", "sql": "SELECT count(*) AS customers FROM customers"}, {"question": "How many orders came from {region}?", "sql": "SELECT count(*) AS n FROM orders JOIN customers c ON c.id = customer_id WHERE c.region = :region"}], "sample_questions": ["How many customers do we have?"], "channels": ["C0SALES", "C0SHARED"], "review_channel": "C0REVIEWS", "access": {"ask": ["everyone"], "edit": ["U0EDITOR"], "manage": ["U0MANAGER"]}}','{"customers": ["card_number", "id", "name", "region"], "items": ["order_id", "quantity"], "orders": ["amount", "customer_id", "id", "ordered_at", "status"], "payments": ["order_id", "paid"]}','command line','Applied sales.yaml',1.79890042718022704132e+09);
INSERT INTO "revisions" VALUES('sales',2,'{"name": "sales", "description": "Orders and customers.", "data": "{folder}/shop.duckdb", "tables": {"orders": {}, "customers": {"columns": {"card_number": {"hidden": true}}}, "items": {}, "payments": {}}, "examples": [{"question": "How many customers do we have?", "sql": "SELECT count(*) AS customers FROM customers"}, {"question": "How many orders came from {region}?", "sql": "SELECT count(*) AS n FROM orders JOIN customers c ON c.id = customer_id WHERE c.region = :region"}], "sample_questions": ["How many customers do we have?"], "benchmarks": [{"question": "Order count for the first quarter of 2025?", "sql": "SELECT count(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''"}, {"question": "All orders?", "sql": "SELECT count(*) AS orders FROM orders"}, {"question": "Every order, counted?", "sql": "SELECT count(*) AS orders FROM orders"}], "channels": ["C0SALES", "C0SHARED"], "review_channel": "C0REVIEWS", "access": {"ask": ["everyone"], "edit": ["U0EDITOR"], "manage": ["U0MANAGER"]}}','{"customers": ["card_number", "id", "name", "region"], "items": ["order_id", "quantity"], "orders": ["amount", "customer_id", "id", "ordered_at", "status"], "payments": ["order_id", "paid"]}','command line','Applied sales.yaml',1.79890042719826459887e+09);
INSERT INTO "revisions" VALUES('sales',3,'{"name": "sales", "description": "Orders and customers.", "data": "{folder}/shop.duckdb", "tables": {"orders": {}, "customers": {"columns": {"card_number": {"hidden": true}}}, "items": {}, "payments": {}}, "examples": [{"question": "How many customers do we have?", "sql": "SELECT count(*) AS customers FROM customers"}, {"question": "How many orders came from {region}?", "sql": "SELECT count(*) AS n FROM orders JOIN customers c ON c.id = customer_id WHERE c.region = :region"}, {"question": "How many sales have we made?", "sql": "SELECT count(*) AS orders FROM orders WHERE status = ''paid''"}], "sample_questions": ["How many customers do we have?"], "benchmarks": [{"question": "Order count for the first quarter of 2025?", "sql": "SELECT count(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''"}, {"question": "All orders?", "sql": "SELECT count(*) AS orders FROM orders"}, {"question": "Every order, counted?", "sql": "SELECT count(*) AS orders FROM orders"}], "channels": ["C0SALES", "C0SHARED"], "review_channel": "C0REVIEWS", "access": {"ask": ["everyone"], "edit": ["U0EDITOR"], "manage": ["U0MANAGER"]}}','{"customers": ["card_number", "id", "name", "region"], "items": ["order_id", "quantity"], "orders": ["amount", "customer_id", "id", "ordered_at", "status"], "payments": ["order_id", "paid"]}','U0MANAGER','Saved example',1.79890042759197425845e+09);
CREATE TABLE runs (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	space TEXT NOT NULL, 
	revision INTEGER NOT NULL, 
	author TEXT NOT NULL, 
	model TEXT, 
	status TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	lens JSON, 
	is_subset BOOLEAN NOT NULL, 
	is_experiment BOOLEAN NOT NULL, 
	started_at DOUBLE NOT NULL, 
	queued BOOLEAN NOT NULL, 
	created_at DOUBLE NOT NULL, 
	FOREIGN KEY(space) REFERENCES spaces (name)
);
INSERT INTO "runs" VALUES(1,'sales',3,'U0EDITOR','scripted','completed','',NULL,0,0,1.79890042814666652679e+09,1,1.79890042814670252794e+09);
CREATE TABLE scheduled (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	space TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	dm TEXT NOT NULL, 
	title TEXT NOT NULL, 
	day TEXT NOT NULL, 
	time TEXT NOT NULL, 
	channel TEXT, 
	only TEXT NOT NULL, 
	answer INTEGER NOT NULL, 
	conversation TEXT NOT NULL, 
	private BOOLEAN NOT NULL, 
	"query" TEXT NOT NULL, 
	sql TEXT NOT NULL, 
	lens JSON, 
	fingerprint TEXT, 
	failing BOOLEAN NOT NULL, 
	due_at DOUBLE NOT NULL, 
	FOREIGN KEY(space) REFERENCES spaces (name)
);
INSERT INTO "scheduled" VALUES(1,'sales','U0COLLEAGUE','D0COLLEAGUE','How many customers do we have?','daily','09:00',NULL,'always',10,'009412414d31d079',0,'{"sql":"SELECT count(*) AS customers FROM customers","arguments":{},"example":"How many customers do we have?","unasked_limit":null,"repairs":[],"doubts":null}','SELECT
  COUNT(*) AS customers
FROM customers',NULL,'06d033ece6645de592db973644cf7357255f24536ff7b03c3b2ace10736f7636',0,1798966800.0);
CREATE TABLE spaces (
	name TEXT NOT NULL, 
	revision INTEGER NOT NULL, 
	synced_revision INTEGER NOT NULL, 
	suspended JSON NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "spaces" VALUES('sales',3,2,'[]');
CREATE TABLE trials (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	run INTEGER NOT NULL, 
	benchmark TEXT NOT NULL, 
	question TEXT NOT NULL, 
	mode TEXT NOT NULL, 
	is_example BOOLEAN NOT NULL, 
	grade TEXT, 
	first_grade TEXT, 
	graded_by TEXT, 
	marked_at DOUBLE, 
	fingerprint TEXT, 
	seconds DOUBLE, 
	tokens INTEGER, 
	finished_at DOUBLE, 
	reason TEXT NOT NULL, 
	differences JSON NOT NULL, 
	truth TEXT NOT NULL, 
	sql TEXT, 
	FOREIGN KEY(run) REFERENCES runs (id)
);
INSERT INTO "trials" VALUES(1,1,'Order count for the first quarter of 2025?','Order count for the first quarter of 2025?','chat',0,'bad','bad',NULL,NULL,'f47623a7bb509e17ef77102d5293ee5226f6bfcd1e23bef0dc3808ca6e9e5124',3.05451350013754563406e-02,800,1.79890042820506310464e+09,'The model''s one value differs from the truth''s.','["The truth filters on `ordered_at >= ''2025-02-01''` and `ordered_at < ''2025-05-01''`; the model filters on `ordered_at >= ''2025-01-01''` and `ordered_at < ''2025-04-01''`."]','SELECT count(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''','SELECT
  COUNT(*) AS orders
FROM orders
WHERE
  ordered_at >= ''2025-01-01'' AND ordered_at < ''2025-04-01''');
INSERT INTO "trials" VALUES(2,1,'All orders?','All orders?','chat',0,'good','good',NULL,NULL,'a4fe53970ae5621e0538c9f64d5c46443e5f37d6c652422f997e9ab42ac70cad',3.65556790002301568165e-02,776,1.79890042821210908888e+09,'The same SQL as the truth.','[]','SELECT count(*) AS orders FROM orders','SELECT
  COUNT(*) AS orders
FROM orders');
INSERT INTO "trials" VALUES(3,1,'Every order, counted?','Every order, counted?','chat',0,'good','good',NULL,NULL,'a4fe53970ae5621e0538c9f64d5c46443e5f37d6c652422f997e9ab42ac70cad',2.78504389989393530413e-02,778,1.79890042820661973958e+09,'The same SQL as the truth.','[]','SELECT count(*) AS orders FROM orders','SELECT
  COUNT(*) AS orders
FROM orders');
CREATE TABLE uploads (
	id TEXT NOT NULL, 
	conversation TEXT NOT NULL, 
	answer INTEGER NOT NULL, 
	channel TEXT NOT NULL, 
	file TEXT NOT NULL, 
	sheet TEXT NOT NULL, 
	name TEXT NOT NULL, 
	columns TEXT NOT NULL, 
	problem TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	parquet BLOB, 
	PRIMARY KEY (id), 
	FOREIGN KEY(conversation) REFERENCES conversations (id) ON DELETE CASCADE
);
INSERT INTO "uploads" VALUES('afcfacfc3f0fbf523264e7d90a94fd8d','73c2bc1e620ce8ca',8,'C0SALES','Targets.csv','','targets','[{"name":"region","type":"VARCHAR","kind":"text","comment":""},{"name":"target","type":"DECIMAL(18,2)","kind":"decimal","comment":""},{"name":"owner","type":"VARCHAR","kind":"text","comment":""}]','',1.79890043134530615807e+09,X'504152311500152415282C150415001506150600001244050000004E6F72746805000000536F7574681500152C15302C150415001506150600001654020000000401D286010000000000394E0000000000001500152C15302C150415001506150600001654070000005175696C6C6F6E070000005175696C6C6F6E1502194C3500180D6475636B64625F736368656D61150600150C25001806726567696F6E250000150425021806746172676574250A150415242C5C15041524000000150C250018056F776E65722500001604191C193C26001C150C191500191806726567696F6E150216041646164A26083C1805536F75746818054E6F72746816002805536F75746818054E6F727468111100191C15001500150200000026001C150419150019180674617267657415021604164E165226523C1808D2860100000000001808394E00000000000016002808D2860100000000001808394E000000000000111100191C15001500150200000026001C150C1915001918056F776E657215021604164E165226A4013C18075175696C6C6F6E18075175696C6C6F6E160028075175696C6C6F6E18075175696C6C6F6E111100191C15001500150200000016E2011604260816EE010028284475636B44422076657273696F6E2076322E302E3120286275696C64203864373831313465393029193C1C00001C00001C0000008301000050415231');
CREATE TABLE usage (
	"key" TEXT NOT NULL, 
	until DOUBLE NOT NULL, 
	amount BIGINT NOT NULL, 
	PRIMARY KEY ("key", until)
);
INSERT INTO "usage" VALUES('questions:U0ASKER',1798902000.0,6);
INSERT INTO "usage" VALUES('tokens:sales',1798934400.0,22131);
INSERT INTO "usage" VALUES('questions:U0COLLEAGUE',1798902000.0,3);
CREATE INDEX audit_by_space ON audit (space, id);
CREATE INDEX inbox_by_thread ON inbox (channel, thread);
CREATE INDEX ix_inbox_chooser ON inbox (chooser);
CREATE INDEX jobs_by_lane ON jobs (lane, position, id);
CREATE UNIQUE INDEX jobs_running ON jobs (lane) WHERE lease IS NOT NULL;
CREATE INDEX ix_messages_conversation ON messages (conversation);
CREATE INDEX messages_by_space ON messages (space, kind, created_at);
CREATE INDEX messages_by_thread ON messages (channel, thread);
CREATE INDEX messages_in_confidence ON messages (confidential, space, channel);
CREATE INDEX conversations_by_owner ON conversations (owner, created_at);
CREATE INDEX ix_proposals_space ON proposals (space);
CREATE INDEX ix_runs_space ON runs (space);
CREATE INDEX answers_by_asker ON answers (space, asker, created_at);
CREATE INDEX answers_by_flagged ON answers (space, flagged, created_at);
CREATE INDEX answers_by_rating ON answers (space, rating, created_at);
CREATE INDEX answers_by_status ON answers (space, status, created_at);
CREATE INDEX answers_by_time ON answers (space, created_at);
CREATE INDEX answers_to_expire ON answers (expired, ran_at);
CREATE INDEX ix_answers_conversation ON answers (conversation);
CREATE INDEX ix_trials_fingerprint ON trials (fingerprint);
CREATE INDEX trials_by_run ON trials (run, grade);
CREATE INDEX ix_comments_answer ON comments (answer);
CREATE INDEX ix_evidence_created_at ON evidence (created_at);
CREATE INDEX ratings_by_time ON ratings (space, created_at);
CREATE INDEX ix_reviews_answer ON reviews (answer);
CREATE INDEX reviews_by_requester ON reviews (requester, created_at);
CREATE INDEX reviews_by_state ON reviews (space, state, created_at);
CREATE INDEX ix_uploads_conversation ON uploads (conversation);
CREATE INDEX ix_scheduled_due_at ON scheduled (due_at);
CREATE INDEX ix_scheduled_owner ON scheduled (owner);
CREATE INDEX ix_answers_scheduled ON answers (scheduled);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('jobs',73);
INSERT INTO "sqlite_sequence" VALUES('answers',10);
INSERT INTO "sqlite_sequence" VALUES('audit',38);
INSERT INTO "sqlite_sequence" VALUES('reviews',2);
INSERT INTO "sqlite_sequence" VALUES('comments',3);
INSERT INTO "sqlite_sequence" VALUES('analyses',1);
INSERT INTO "sqlite_sequence" VALUES('proposals',1);
INSERT INTO "sqlite_sequence" VALUES('runs',1);
INSERT INTO "sqlite_sequence" VALUES('trials',3);
INSERT INTO "sqlite_sequence" VALUES('scheduled',1);
COMMIT;
