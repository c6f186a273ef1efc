name: software
description: A company that sells business software by subscription.
data: data.duckdb
calendar: {fiscal_year_starts: 2}
tables:
  Territory:
    description: Sales territories, grouped into theaters.
  Edition:
    description: The plans on sale.
  Account:
    description: Customer companies. ChurnedOn is empty while they are still with us.
    time: SignedOn
    columns:
      Id: {format: id}
      IsInternal: {description: One of our own demo or QA accounts}
  SubscriptionSnapshot:
    description: Each live subscription at every month's end, and today.
    columns:
      MonthlyFee: {format: USD}
  Invoice:
    description: Invoices, which are Open, Paid or Void.
    time: IssuedOn
    columns:
      Id: {format: id}
      Total: {format: USD}
  InvoiceLine:
    description: What each invoice charges for.
    columns:
      Amount: {format: USD}
  Ticket:
    description: Support tickets. P1 is the most urgent.
    time: OpenedAt
    columns:
      Id: {format: id}
      Satisfaction: {description: "The survey's score, from 1 to 5"}
  DailyUsage:
    description: One row for each day on which an account used the product.
joins:
  - {from: Account.TerritoryId, to: Territory.Id}
  - {from: Account.EditionId, to: Edition.Id}
  - {from: SubscriptionSnapshot.AccountId, to: Account.Id}
  - {from: Invoice.AccountId, to: Account.Id}
  - {from: InvoiceLine.InvoiceId, to: Invoice.Id}
  - {from: Ticket.AccountId, to: Account.Id}
  - {from: DailyUsage.AccountId, to: Account.Id}
instructions: |
  Leave internal accounts and void invoices out of everything.
  Our fiscal year runs from February to January and takes the number of the year in which it ends. A plain "year" or "quarter" is a calendar one.
  A week begins on Monday. The last N weeks, months or quarters are finished ones. Anything "to date" takes in today.
  MRR, seats and paying customers are read from the period's final snapshot.
  Name accounts, territories and editions rather than give their ids. Where a group has no value, show it as NULL.
definitions:
  - name: billings
    sql: sum(Invoice.Total) FILTER (WHERE Invoice.Status <> 'Void' AND NOT Account.IsInternal)
    synonyms: [invoiced]
    format: USD
  - name: cash collected
    sql: sum(Invoice.Total) FILTER (WHERE Invoice.Status = 'Paid' AND NOT Account.IsInternal)
    time: Invoice.PaidOn
    synonyms: [collections]
    format: USD
  - name: invoices issued
    sql: count(Invoice.Id) FILTER (WHERE Invoice.Status <> 'Void' AND NOT Account.IsInternal)
    format: integer
  - name: average invoice
    sql: MEASURE(billings) / MEASURE("invoices issued")
    format: USD
  - name: product billings
    sql: sum(InvoiceLine.Amount) FILTER (WHERE Invoice.Status <> 'Void' AND NOT Account.IsInternal)
    time: Invoice.IssuedOn
    format: USD
  - name: MRR
    sql: sum(SubscriptionSnapshot.MonthlyFee) FILTER (WHERE NOT Account.IsInternal)
    over_time: last
    format: USD
  - name: ARR
    sql: 12 * MEASURE("MRR")
    format: USD
  - name: seats
    sql: sum(SubscriptionSnapshot.Seats) FILTER (WHERE NOT Account.IsInternal)
    over_time: last
    synonyms: [licences]
    format: integer
  - name: paying customers
    sql: count(DISTINCT SubscriptionSnapshot.AccountId) FILTER (WHERE NOT Account.IsInternal)
    over_time: last
    format: integer
  - name: ARPA
    sql: MEASURE("MRR") / MEASURE("paying customers")
    format: USD
  - name: new logos
    sql: count(Account.Id) FILTER (WHERE NOT Account.IsInternal)
    format: integer
  - name: churned accounts
    sql: count(Account.ChurnedOn) FILTER (WHERE NOT Account.IsInternal)
    time: Account.ChurnedOn
    format: integer
  - name: tickets
    sql: count(Ticket.Id) FILTER (WHERE NOT Account.IsInternal)
    format: integer
  - name: resolved tickets
    sql: count(Ticket.ResolvedAt) FILTER (WHERE NOT Account.IsInternal)
    time: Ticket.ResolvedAt
    format: integer
  - name: CSAT
    sql: avg(Ticket.Satisfaction) FILTER (WHERE NOT Account.IsInternal)
    time: Ticket.ResolvedAt
  - name: SLA breach rate
    sql: avg(CASE WHEN Ticket.FirstReplyMinutes > 120 THEN 1.0 ELSE 0.0 END) FILTER (WHERE NOT Account.IsInternal)
    format: percent
  - name: API calls
    sql: sum(DailyUsage.ApiCalls) FILTER (WHERE NOT Account.IsInternal)
    format: integer
  - name: active accounts
    sql: count(DISTINCT DailyUsage.AccountId) FILTER (WHERE NOT Account.IsInternal)
    format: integer
  - name: overdue
    sql: Invoice.Status = 'Open' AND Invoice.DueOn < current_date
  - name: urgent
    sql: Ticket.Priority IN ('P1', 'P2')
  - name: segment
    sql: CASE WHEN Account.Employees < 100 THEN 'SMB' WHEN Account.Employees < 1000 THEN 'Mid-market' ELSE 'Large' END
