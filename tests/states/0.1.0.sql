BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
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
	expired BOOLEAN NOT NULL, 
	FOREIGN KEY(conversation) REFERENCES conversations (id) ON DELETE CASCADE
);
INSERT INTO "answers" VALUES(1,'5eda3125b10de125','sales','U0ASKER','Revenue by region',NULL,'answered',2,1,1418,2.82816648483276367187e-01,1.79889137898842263224e+09,1.79889137927123928068e+09,NULL,'asked',NULL,'','none',NULL,0,0,1,'down',1,'Of these 3 rows, revenue is highest for São Paulo (1,200.00) and lowest for South (50.25).','SELECT
  c.region,
  SUM(o.amount) AS revenue
FROM orders AS o
JOIN customers AS c
  ON c.id = o.customer_id
GROUP BY
  1
ORDER BY
  2 DESC',NULL,'{"status":"answered","text":"Of these 3 rows, revenue is highest for São Paulo (1,200.00) and lowest for South (50.25).","query":{"sql":"SELECT c.region, sum(o.amount) AS revenue FROM orders o JOIN customers c ON c.id = o.customer_id GROUP BY 1 ORDER BY 2 DESC","arguments":{},"example":null,"unasked_limit":null,"repairs":[],"doubts":[]},"sql":"SELECT\n  c.region,\n  SUM(o.amount) AS revenue\nFROM orders AS o\nJOIN customers AS c\n  ON c.id = o.customer_id\nGROUP BY\n  1\nORDER BY\n  2 DESC","result":{"columns":[{"name":"region","kind":"text"},{"name":"revenue","kind":"decimal"}],"rows":[["São Paulo","1200.00"],["North","310.50"],["South","50.25"]],"truncated":false},"confidence":"checked","doubts":[],"notes":[],"chart":{"kind":"bar","x":0,"measures":[1],"split":null},"suggestions":[],"reading":"Read as: total amount by region; from orders, customers."}',0);
INSERT INTO "answers" VALUES(2,'298da04a044952fd','sales','U0ASKER','How many orders?',NULL,'answered',2,1,1371,1.03177547454833984375e-01,1.79889137948482894903e+09,1.79889137958800649644e+09,NULL,'asked',NULL,'','none',NULL,0,0,0,'none',0,'Orders: 5.','SELECT
  COUNT(*) AS orders
FROM orders',NULL,'{"status":"answered","text":"Orders: 5.","query":{"sql":"SELECT count(*) AS orders FROM orders","arguments":{},"example":null,"unasked_limit":null,"repairs":[],"doubts":[]},"sql":"SELECT\n  COUNT(*) AS orders\nFROM orders","result":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[5]],"truncated":false},"confidence":"checked","doubts":[],"notes":[],"chart":null,"suggestions":[{"space":"sales","text":"How many customers do we have?"}],"reading":"Read as: count of orders; from orders."}',0);
INSERT INTO "answers" VALUES(3,'2c9f394d2bbb1290','sales','U0ASKER','How many sales have we made?',NULL,'answered',2,1,754,8.2450389862060546875e-02,1.79889137982031655305e+09,1.79889137990276694301e+09,NULL,'asked',NULL,'','corrected','U0MANAGER',0,0,0,'none',1,'Orders: 5.','SELECT
  COUNT(*) AS orders
FROM orders',NULL,'{"status":"answered","text":"Orders: 5.","query":{"sql":"SELECT count(*) AS orders FROM orders","arguments":{},"example":null,"unasked_limit":null,"repairs":[],"doubts":["You asked about “have we made”, but the query does not filter on anything."]},"sql":"SELECT\n  COUNT(*) AS orders\nFROM orders","result":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[5]],"truncated":false},"confidence":"unsure","doubts":["You asked about “have we made”, but the query does not filter on anything."],"notes":[],"chart":null,"suggestions":[],"reading":"Read as: count of orders; from orders."}',0);
INSERT INTO "answers" VALUES(4,'2c9f394d2bbb1290','sales','U0ASKER','How many sales have we made?',3,'answered',2,1,629,1.64079189300537109375e-01,1.79889138028713560101e+09,1.79889138045121479035e+09,NULL,'correction','U0MANAGER','Good catch.','none',NULL,0,0,0,'none',0,'Orders: 3.','SELECT
  COUNT(*) AS orders
FROM orders
WHERE
  status = ''paid''',NULL,'{"status":"answered","text":"Orders: 3.","query":{"sql":"SELECT count(*) AS orders FROM orders WHERE status = ''paid''","arguments":{},"example":null,"unasked_limit":null,"repairs":[],"doubts":null},"sql":"SELECT\n  COUNT(*) AS orders\nFROM orders\nWHERE\n  status = ''paid''","result":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[3]],"truncated":false},"confidence":"checked","doubts":[],"notes":[],"chart":null,"suggestions":[],"reading":"Read as: count of orders; from orders; where status is ''paid''."}',0);
INSERT INTO "answers" VALUES(5,'20b03350580f8edb','sales','U0ASKER','How many orders are there?',NULL,'answered',3,1,1402,1.69039249420166015625e-01,1.79889138066929197309e+09,1.79889138083833122249e+09,NULL,'asked',NULL,'','requested',NULL,0,0,0,'none',1,'Orders: 5.','SELECT
  COUNT(*) AS orders
FROM orders',NULL,'{"status":"answered","text":"Orders: 5.","query":{"sql":"SELECT count(*) AS orders FROM orders","arguments":{},"example":null,"unasked_limit":null,"repairs":[],"doubts":[]},"sql":"SELECT\n  COUNT(*) AS orders\nFROM orders","result":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[5]],"truncated":false},"confidence":"checked","doubts":[],"notes":[],"chart":null,"suggestions":[],"reading":"Read as: count of orders; from orders."}',0);
INSERT INTO "answers" VALUES(6,'27ba8f4467d12efc','sales','U0ASKER','Why is revenue uneven?',NULL,'answered',3,1,2789,4.69307422637939453125e-01,1.79889138112857294082e+09,1.79889138159788036343e+09,NULL,'asked',NULL,'','none',NULL,0,0,0,'none',0,'São Paulo brings in the most, at 1,200.00. [1] That comes from 1 order. [2]',NULL,'{"plan":["What is revenue by region?","How many orders are there?"],"findings":[{"question":"What is revenue by region?","outcome":{"status":"answered","text":"Of these 3 rows, revenue is highest for São Paulo (1,200.00) and lowest for South (50.25).","query":{"sql":"SELECT c.region, sum(o.amount) AS revenue FROM orders o JOIN customers c ON c.id = o.customer_id GROUP BY 1 ORDER BY 2 DESC","arguments":{},"example":null,"unasked_limit":null,"repairs":[],"doubts":[]},"sql":"SELECT\n  c.region,\n  SUM(o.amount) AS revenue\nFROM orders AS o\nJOIN customers AS c\n  ON c.id = o.customer_id\nGROUP BY\n  1\nORDER BY\n  2 DESC","result":{"columns":[{"name":"region","kind":"text"},{"name":"revenue","kind":"decimal"}],"rows":[["São Paulo","1200.00"],["North","310.50"],["South","50.25"]],"truncated":false},"confidence":"checked","doubts":[],"notes":[],"chart":null,"suggestions":[],"reading":"Read as: total amount by region; from orders, customers."},"conditions":""},{"question":"How many orders did São Paulo place?","outcome":{"status":"answered","text":"Orders: 1.","query":{"sql":"SELECT count(*) AS orders FROM orders WHERE customer_id = 3","arguments":{},"example":null,"unasked_limit":null,"repairs":[],"doubts":["You asked about ''São Paulo'', but the query does not look at customers.region.","The query keeps only customer_id = 3, which you did not ask for."]},"sql":"SELECT\n  COUNT(*) AS orders\nFROM orders\nWHERE\n  customer_id = 3","result":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[1]],"truncated":false},"confidence":"unsure","doubts":["You asked about ''São Paulo'', but the query does not look at customers.region.","The query keeps only customer_id = 3, which you did not ask for."],"notes":[],"chart":null,"suggestions":[],"reading":"Read as: count of orders; from orders; where customer id is 3."},"conditions":"customer_id = 3"}],"doing":"Writing the report"}','{"status":"answered","text":"São Paulo brings in the most, at 1,200.00. [1] That comes from 1 order. [2]","query":null,"sql":null,"result":null,"confidence":"unsure","doubts":["[2] You asked about ''São Paulo'', but the query does not look at customers.region.","[2] The query keeps only customer_id = 3, which you did not ask for."],"notes":[],"chart":null,"suggestions":[],"reading":""}',0);
INSERT INTO "answers" VALUES(7,'1ba908d36bcc42f0','sales','U0ASKER','How many orders in Q1 2025?',NULL,'answered',3,1,1434,1.35905504226684570312e-01,1.7988913817078778744e+09,1.79889138184378337857e+09,NULL,'asked',NULL,'','none',NULL,0,0,0,'none',0,'Orders: 2.','SELECT
  COUNT(*) AS orders
FROM orders
WHERE
  ordered_at >= ''2025-01-01'' AND ordered_at < ''2025-04-01''',NULL,'{"status":"answered","text":"Orders: 2.","query":{"sql":"SELECT count(*) AS orders FROM orders WHERE ordered_at >= ''2025-01-01'' AND ordered_at < ''2025-04-01''","arguments":{},"example":null,"unasked_limit":null,"repairs":[],"doubts":[]},"sql":"SELECT\n  COUNT(*) AS orders\nFROM orders\nWHERE\n  ordered_at >= ''2025-01-01'' AND ordered_at < ''2025-04-01''","result":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[2]],"truncated":false},"confidence":"checked","doubts":[],"notes":[],"chart":null,"suggestions":[],"reading":"Read as: count of orders; from orders; period: ordered at is from ''2025-01-01'' and ordered at is before ''2025-04-01''."}',0);
CREATE TABLE audit (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	space TEXT NOT NULL, 
	person TEXT NOT NULL, 
	purpose TEXT NOT NULL, 
	sql TEXT NOT NULL, 
	created_at DOUBLE NOT NULL
);
INSERT INTO "audit" VALUES(1,'sales','U0ASKER','query','SELECT c.region, SUM(o.amount) AS revenue FROM orders AS o JOIN customers AS c ON c.id = o.customer_id GROUP BY 1 ORDER BY 2 DESC',1.79889137924453353881e+09);
INSERT INTO "audit" VALUES(2,'sales','U0ASKER','query','SELECT COUNT(*) AS orders FROM orders',1.79889137954644966121e+09);
INSERT INTO "audit" VALUES(3,'sales','U0ASKER','query','SELECT COUNT(*) AS orders FROM orders',1.79889137988205909729e+09);
INSERT INTO "audit" VALUES(4,'sales','U0MANAGER','query','SELECT COUNT(*) AS orders FROM orders WHERE status = ''paid''',1.79889138012485027317e+09);
INSERT INTO "audit" VALUES(5,'sales','U0MANAGER','query','SELECT COUNT(*) AS orders FROM orders WHERE status = ''paid''',1.798891380201789856e+09);
INSERT INTO "audit" VALUES(6,'sales','U0MANAGER','query','SELECT COUNT(*) AS orders FROM orders WHERE status = ''paid''',1.79889138024045014386e+09);
INSERT INTO "audit" VALUES(7,'sales','U0MANAGER','query','SELECT COUNT(*) AS orders FROM orders WHERE status = ''paid''',1798891380.31767);
INSERT INTO "audit" VALUES(8,'sales','U0ASKER','query','SELECT COUNT(*) AS orders FROM orders WHERE status = ''paid''',1.7988913803663201332e+09);
INSERT INTO "audit" VALUES(9,'sales','U0ASKER','query','SELECT COUNT(*) AS orders FROM orders',1.79889138081228017801e+09);
INSERT INTO "audit" VALUES(10,'sales','U0ASKER','query','SELECT c.region, SUM(o.amount) AS revenue FROM orders AS o JOIN customers AS c ON c.id = o.customer_id GROUP BY 1 ORDER BY 2 DESC',1.7988913812655785083e+09);
INSERT INTO "audit" VALUES(11,'sales','U0ASKER','query','SELECT COUNT(*) AS orders FROM orders WHERE customer_id = 3',1.79889138144208788868e+09);
INSERT INTO "audit" VALUES(12,'sales','U0ASKER','query','SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-01-01'' AND ordered_at < ''2025-04-01''',1.79889138181047248841e+09);
INSERT INTO "audit" VALUES(13,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders',1.79889138235931348797e+09);
INSERT INTO "audit" VALUES(14,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-01-01'' AND ordered_at < ''2025-04-01''',1.79889138236476397517e+09);
INSERT INTO "audit" VALUES(15,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-01-01'' AND ordered_at < ''2025-04-01''',1.79889138237586259849e+09);
INSERT INTO "audit" VALUES(16,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders',1.79889138241960406302e+09);
INSERT INTO "audit" VALUES(17,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders',1.79889138243037962914e+09);
INSERT INTO "audit" VALUES(18,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''',1.79889138248034095761e+09);
INSERT INTO "audit" VALUES(19,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders',1.7988913825091240406e+09);
INSERT INTO "audit" VALUES(20,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''',1.79889138269426894188e+09);
INSERT INTO "audit" VALUES(21,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''',1.79889138270295166968e+09);
INSERT INTO "audit" VALUES(22,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders',1.79889138272691488261e+09);
INSERT INTO "audit" VALUES(23,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders',1.79889138273284125333e+09);
INSERT INTO "audit" VALUES(24,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''',1.79889138273611354831e+09);
INSERT INTO "audit" VALUES(25,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders',1.79889138275484085078e+09);
INSERT INTO "audit" VALUES(26,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders',1.79889138276948857306e+09);
INSERT INTO "audit" VALUES(27,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-01-01'' AND ordered_at < ''2025-04-01''',1.79889138282807445529e+09);
INSERT INTO "audit" VALUES(28,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''',1.79889138284855628008e+09);
INSERT INTO "audit" VALUES(29,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''',1.79889138287227511405e+09);
INSERT INTO "audit" VALUES(30,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''',1.79889138289634943007e+09);
INSERT INTO "audit" VALUES(31,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders',1.79889138315452885626e+09);
INSERT INTO "audit" VALUES(32,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders',1.79889138316764616966e+09);
INSERT INTO "audit" VALUES(33,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-01-01'' AND ordered_at < ''2025-04-01''',1.79889138319308948522e+09);
INSERT INTO "audit" VALUES(34,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders',1.79889138323265767097e+09);
INSERT INTO "audit" VALUES(35,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders',1.79889138326037716867e+09);
INSERT INTO "audit" VALUES(36,'sales','U0EDITOR','query','SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''',1798891383.28417);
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
INSERT INTO "citations" VALUES('1ba908d36bcc42f0',1);
CREATE TABLE comments (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	answer INTEGER NOT NULL, 
	author TEXT NOT NULL, 
	text TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	FOREIGN KEY(answer) REFERENCES answers (id) ON DELETE CASCADE
);
INSERT INTO "comments" VALUES(1,3,'U0ASKER','Open orders are not sales.',1.79889137997601270676e+09);
INSERT INTO "comments" VALUES(2,3,'U0MANAGER','Good catch.',1.79889138028663158417e+09);
INSERT INTO "comments" VALUES(3,5,'U0ASKER','Still waiting.',1.79889138097915744782e+09);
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
INSERT INTO "conversations" VALUES('5eda3125b10de125','sales','U0ASKER','Revenue by region',0,0,1.7988913789856874943e+09);
INSERT INTO "conversations" VALUES('298da04a044952fd','sales','U0ASKER','How many orders?',1,0,1.79889137948372793193e+09);
INSERT INTO "conversations" VALUES('2c9f394d2bbb1290','sales','U0ASKER','How many sales have we made?',0,0,1.79889137981970334057e+09);
INSERT INTO "conversations" VALUES('20b03350580f8edb','sales','U0ASKER','How many orders are there?',0,0,1.79889138066621184349e+09);
INSERT INTO "conversations" VALUES('27ba8f4467d12efc','sales','U0ASKER','Why is revenue uneven?',0,0,1.79889138112801671032e+09);
INSERT INTO "conversations" VALUES('1ba908d36bcc42f0','sales','U0ASKER','How many orders in Q1 2025?',0,0,1.79889138170707273481e+09);
CREATE TABLE evidence (
	trial INTEGER NOT NULL, 
	created_at DOUBLE NOT NULL, 
	reason TEXT NOT NULL, 
	shown TEXT NOT NULL, 
	PRIMARY KEY (trial), 
	FOREIGN KEY(trial) REFERENCES trials (id)
);
INSERT INTO "evidence" VALUES(1,1.7988913833088932037e+09,'The model gave 2, and the truth 1.','{"truth":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[1]],"truncated":false},"truth_rows":1,"model":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[2]],"truncated":false},"model_rows":1,"text":""}');
INSERT INTO "evidence" VALUES(2,1.79889138326242065428e+09,'The same SQL as the truth.','{"truth":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[5]],"truncated":false},"truth_rows":1,"model":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[5]],"truncated":false},"model_rows":1,"text":""}');
INSERT INTO "evidence" VALUES(3,1.79889138331615257258e+09,'The same SQL as the truth.','{"truth":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[5]],"truncated":false},"truth_rows":1,"model":{"columns":[{"name":"orders","kind":"integer"}],"rows":[[5]],"truncated":false},"model_rows":1,"text":""}');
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
INSERT INTO "inbox" VALUES('C0SALES:1798891378.000001','C0SALES','1798891378.000001',NULL,NULL,NULL,1.79889137891790270801e+09);
INSERT INTO "inbox" VALUES('D0ASKER:1798891379.000014','D0ASKER','1798891379.000014',NULL,NULL,NULL,1.79889137945281744001e+09);
INSERT INTO "inbox" VALUES('first-dm:U0ASKER','D0ASKER',NULL,NULL,NULL,NULL,1.79889137948399496077e+09);
INSERT INTO "inbox" VALUES('C0SALES:1798891379.000022','C0SALES','1798891379.000022',NULL,NULL,NULL,1.79889137979744148255e+09);
INSERT INTO "inbox" VALUES('C0SALES:1798891380.000046','C0SALES','1798891380.000046',NULL,NULL,NULL,1.79889138063441514966e+09);
INSERT INTO "inbox" VALUES('interaction:trigger-00000060','C0SALES',NULL,NULL,NULL,NULL,1.79889138110556793216e+09);
INSERT INTO "inbox" VALUES('C0SALES:1798891381.000065','C0SALES','1798891381.000065',NULL,NULL,NULL,1.7988913816681685447e+09);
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
INSERT INTO "messages" VALUES('answer:1','answer','{"answer": 1, "repeat_question": false}','5eda3125b10de125',NULL,0,'C0SALES','1798891378.000001',NULL,'1798891379.000006',NULL,4,4,'{}',1.79889137899144124985e+09);
INSERT INTO "messages" VALUES('answer:2','answer','{"answer": 2, "repeat_question": false}','298da04a044952fd',NULL,0,'D0ASKER','1798891379.000014',NULL,'1798891379.000017',NULL,4,4,'{}',1.79889137948699283603e+09);
INSERT INTO "messages" VALUES('answer:3','answer','{"answer": 3, "repeat_question": false}','2c9f394d2bbb1290',NULL,0,'C0SALES','1798891379.000022',NULL,'1798891379.000027',NULL,4,4,'{}',1.79889137982317924503e+09);
INSERT INTO "messages" VALUES('card:1:C0REVIEWS','card','{"review": 1, "space": "sales", "key": "card:1", "kind": "card", "conversation": "2c9f394d2bbb1290"}','2c9f394d2bbb1290','sales',1,'C0REVIEWS','1798891380.000035',NULL,'1798891380.000035',NULL,3,3,'{}',1.79889138002782702444e+09);
INSERT INTO "messages" VALUES('answer:4','answer','{"answer": 4, "repeat_question": false}','2c9f394d2bbb1290',NULL,0,'C0SALES','1798891379.000022',NULL,'1798891380.000045',NULL,2,2,'{}',1.79889138029722523686e+09);
INSERT INTO "messages" VALUES('answer:5','answer','{"answer": 5, "repeat_question": false}','20b03350580f8edb',NULL,0,'C0SALES','1798891380.000046',NULL,'1798891380.000051',NULL,4,4,'{}',1.79889138066963744167e+09);
INSERT INTO "messages" VALUES('card:2:C0REVIEWS','card','{"review": 2, "space": "sales", "key": "card:2", "kind": "card", "conversation": "20b03350580f8edb"}','20b03350580f8edb','sales',1,'C0REVIEWS','1798891381.000059',NULL,'1798891381.000059',NULL,1,1,'{}',1.79889138101607060429e+09);
INSERT INTO "messages" VALUES('answer:6','answer','{"answer": 6, "repeat_question": true}','27ba8f4467d12efc',NULL,0,'C0SALES','1798891381.000064',NULL,'1798891381.000064',NULL,7,7,'{}',1.79889138113584375381e+09);
INSERT INTO "messages" VALUES('answer:7','answer','{"answer": 7, "repeat_question": false}','1ba908d36bcc42f0',NULL,0,'C0SALES','1798891381.000065',NULL,'1798891381.000070',NULL,3,3,'{}',1.79889138171199607844e+09);
INSERT INTO "messages" VALUES('analysis:1','analysis','{"analysis": 1}','analysis:1',NULL,0,'D0EDITOR','1798891382.000078',NULL,'1798891382.000078',NULL,2,2,'{}',1.79889138202715754511e+09);
INSERT INTO "messages" VALUES('proposal:1','proposal','{"proposal": 1}','analysis:1',NULL,0,'D0EDITOR','1798891382.000079',NULL,'1798891382.000079',NULL,1,1,'{}',1.79889138215947079653e+09);
INSERT INTO "messages" VALUES('run:1','run','{"run": 1}',NULL,NULL,0,'C0SALES','1798891383.000084',NULL,'1798891383.000084',NULL,3,3,'{}',1.79889138301176786417e+09);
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
INSERT INTO "profiles" VALUES('sales','5cef1df109aacfa188a4234627b615fe8d2bf5c70153309a3b4786b5e6cececa','{"scope":"f27a0b28b25ac876336caa99e1f597cad7f9c66ec582cfe5030b3cb9457c6d8b","version":"2b3ebc9b78f3a7584c7a","fresh_until":1798891379.1277928,"samples":[{"table":"orders","column":"status","values":["paid","open"],"complete":true,"repeats":true},{"table":"customers","column":"name","values":["Alpha Mills","Gamma Works","O''Beta & Sons"],"complete":true,"repeats":false},{"table":"customers","column":"region","values":["North","South","São Paulo"],"complete":true,"repeats":false}]}');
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
INSERT INTO "proposals" VALUES(1,'sales',1,'U0EDITOR',NULL,'open',3,'{"old":null,"new":{"topic":"instructions","fields":{"text":"Quarters start in February."}},"items":[{"question":"How many orders in Q1 2025?","details":"SQL: SELECT COUNT(*) AS orders FROM orders WHERE ordered_at >= ''2025-01-01'' AND ordered_at < ''2025-04-01''\nThe editor says: It uses calendar quarters; ours start in February.","truth":"","answer":7,"conversation":"1ba908d36bcc42f0","trial":null,"count":1,"troubled":true,"cause":""}],"effect":{"fixes":["Order count for the first quarter of 2025?"],"breaks":[],"unchanged":2,"copied":0,"unsteady":0,"sampled":3,"benchmarks":3,"unjudged":[["How many orders in Q1 2025?","SELECT\n  COUNT(*) AS orders\nFROM orders\nWHERE\n  ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''"]]},"problem":""}');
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
INSERT INTO "ratings" VALUES(1,'U0ASKER','sales',0,'São Paulo looks high.',1.79889137940227937699e+09);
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
INSERT INTO "reviews" VALUES(1,3,'sales','U0ASKER','corrected','U0MANAGER',0,1.79889137997388935089e+09);
INSERT INTO "reviews" VALUES(2,5,'sales','U0ASKER','open',NULL,0,1.79889138097580742834e+09);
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
INSERT INTO "revisions" VALUES('sales',1,'{"name": "sales", "description": "Orders and customers.", "data": "{folder}/shop.duckdb", "tables": {"orders": {}, "customers": {"columns": {"card_number": {"hidden": true}}}, "items": {}, "payments": {}}, "examples": [{"question": "How many customers do we have?", "sql": "SELECT count(*) AS customers FROM customers"}, {"question": "How many orders came from {region}?", "sql": "SELECT count(*) AS n FROM orders JOIN customers c ON c.id = customer_id WHERE c.region = :region"}], "sample_questions": ["How many customers do we have?"], "channels": ["C0SALES", "C0SHARED"], "review_channel": "C0REVIEWS", "access": {"ask": ["everyone"], "edit": ["U0EDITOR"], "manage": ["U0MANAGER"]}}','{"customers": ["card_number", "id", "name", "region"], "items": ["order_id", "quantity"], "orders": ["amount", "customer_id", "id", "ordered_at", "status"], "payments": ["order_id", "paid"]}','command line','Applied sales.yaml',1.79889137882364201544e+09);
INSERT INTO "revisions" VALUES('sales',2,'{"name": "sales", "description": "Orders and customers.", "data": "{folder}/shop.duckdb", "tables": {"orders": {}, "customers": {"columns": {"card_number": {"hidden": true}}}, "items": {}, "payments": {}}, "examples": [{"question": "How many customers do we have?", "sql": "SELECT count(*) AS customers FROM customers"}, {"question": "How many orders came from {region}?", "sql": "SELECT count(*) AS n FROM orders JOIN customers c ON c.id = customer_id WHERE c.region = :region"}], "sample_questions": ["How many customers do we have?"], "benchmarks": [{"question": "Order count for the first quarter of 2025?", "sql": "SELECT count(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''"}, {"question": "All orders?", "sql": "SELECT count(*) AS orders FROM orders"}, {"question": "Every order, counted?", "sql": "SELECT count(*) AS orders FROM orders"}], "channels": ["C0SALES", "C0SHARED"], "review_channel": "C0REVIEWS", "access": {"ask": ["everyone"], "edit": ["U0EDITOR"], "manage": ["U0MANAGER"]}}','{"customers": ["card_number", "id", "name", "region"], "items": ["order_id", "quantity"], "orders": ["amount", "customer_id", "id", "ordered_at", "status"], "payments": ["order_id", "paid"]}','command line','Applied sales.yaml',1.79889137888930797579e+09);
INSERT INTO "revisions" VALUES('sales',3,'{"name": "sales", "description": "Orders and customers.", "data": "{folder}/shop.duckdb", "tables": {"orders": {}, "customers": {"columns": {"card_number": {"hidden": true}}}, "items": {}, "payments": {}}, "examples": [{"question": "How many customers do we have?", "sql": "SELECT count(*) AS customers FROM customers"}, {"question": "How many orders came from {region}?", "sql": "SELECT count(*) AS n FROM orders JOIN customers c ON c.id = customer_id WHERE c.region = :region"}, {"question": "How many sales have we made?", "sql": "SELECT count(*) AS orders FROM orders WHERE status = ''paid''"}], "sample_questions": ["How many customers do we have?"], "benchmarks": [{"question": "Order count for the first quarter of 2025?", "sql": "SELECT count(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''"}, {"question": "All orders?", "sql": "SELECT count(*) AS orders FROM orders"}, {"question": "Every order, counted?", "sql": "SELECT count(*) AS orders FROM orders"}], "channels": ["C0SALES", "C0SHARED"], "review_channel": "C0REVIEWS", "access": {"ask": ["everyone"], "edit": ["U0EDITOR"], "manage": ["U0MANAGER"]}}','{"customers": ["card_number", "id", "name", "region"], "items": ["order_id", "quantity"], "orders": ["amount", "customer_id", "id", "ordered_at", "status"], "payments": ["order_id", "paid"]}','U0MANAGER','Saved example',1.79889138039425134653e+09);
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
INSERT INTO "runs" VALUES(1,'sales',3,'U0EDITOR','scripted','completed','',NULL,0,0,1.79889138300346231461e+09,1,1.79889138300357270244e+09);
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
INSERT INTO "trials" VALUES(1,1,'Order count for the first quarter of 2025?','Order count for the first quarter of 2025?','chat',0,'bad','bad',NULL,NULL,'f47623a7bb509e17ef77102d5293ee5226f6bfcd1e23bef0dc3808ca6e9e5124',1.57066119999399234075e-01,800,1.7988913833088932037e+09,'The model''s one value differs from the truth''s.','["The truth filters on `ordered_at >= ''2025-02-01''` and `ordered_at < ''2025-05-01''`; the model filters on `ordered_at >= ''2025-01-01''` and `ordered_at < ''2025-04-01''`."]','SELECT count(*) AS orders FROM orders WHERE ordered_at >= ''2025-02-01'' AND ordered_at < ''2025-05-01''','SELECT
  COUNT(*) AS orders
FROM orders
WHERE
  ordered_at >= ''2025-01-01'' AND ordered_at < ''2025-04-01''');
INSERT INTO "trials" VALUES(2,1,'All orders?','All orders?','chat',0,'good','good',NULL,NULL,'a4fe53970ae5621e0538c9f64d5c46443e5f37d6c652422f997e9ab42ac70cad',1.22878356000001076608e-01,776,1.79889138326242065428e+09,'The same SQL as the truth.','[]','SELECT count(*) AS orders FROM orders','SELECT
  COUNT(*) AS orders
FROM orders');
INSERT INTO "trials" VALUES(3,1,'Every order, counted?','Every order, counted?','chat',0,'good','good',NULL,NULL,'a4fe53970ae5621e0538c9f64d5c46443e5f37d6c652422f997e9ab42ac70cad',1.39591160999771091155e-01,778,1.79889138331615257258e+09,'The same SQL as the truth.','[]','SELECT count(*) AS orders FROM orders','SELECT
  COUNT(*) AS orders
FROM orders');
CREATE TABLE usage (
	"key" TEXT NOT NULL, 
	until DOUBLE NOT NULL, 
	amount BIGINT NOT NULL, 
	PRIMARY KEY ("key", until)
);
INSERT INTO "usage" VALUES('questions:U0ASKER',1798894800.0,6);
INSERT INTO "usage" VALUES('tokens:sales',1798934400.0,20677);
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
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('jobs',61);
INSERT INTO "sqlite_sequence" VALUES('answers',7);
INSERT INTO "sqlite_sequence" VALUES('audit',36);
INSERT INTO "sqlite_sequence" VALUES('reviews',2);
INSERT INTO "sqlite_sequence" VALUES('comments',3);
INSERT INTO "sqlite_sequence" VALUES('analyses',1);
INSERT INTO "sqlite_sequence" VALUES('proposals',1);
INSERT INTO "sqlite_sequence" VALUES('runs',1);
INSERT INTO "sqlite_sequence" VALUES('trials',3);
COMMIT;
