module example.com/go-scheduler

go 1.19
