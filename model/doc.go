// Package model takes a table in and gives answers out. It trains a [Network] with defaults that
// suit the data, calibrates it on held-out rows, and keeps it in one file with the way in which its
// columns are read. A Go program serves any kind of model with [Load] and [PredictValues], and gets
// the numbers that the command line gives.
//
// Errors name the command-line flag that stands for the field of the options at fault.
//
// # From a table to a prediction
//
// Files that share a job share a prefix. Those of a network are used in this order:
//
//	train.go             Train and Select, which call the steps below
//	train_prepare.go     encodes the table, and checks its target
//	train_folds.go       says which rows each member leaves out
//	recipe*.go           chooses sizes, loss and α, and fits the members in train_workshop.go
//	train_calibrate.go   calibrates on the rows that were left out, and train_holdout.go scores there
//	network*.go          the result, its summary and its file
//	predict.go           answers for a batch of rows at a time
//	predict_forecast.go  draws the members' outputs for a row
//	predict_head.go      turns those into the calibrated answer
//	evaluate*.go         scores answers against their targets
//
// Beside them, certify*.go trains for a certificate, latent*.go holds mixtures, hidden Markov
// models and ratings, report*.go writes the HTML page, and export*.go the ONNX file.
package model
