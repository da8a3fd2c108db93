"""The training of CBOW, skip-gram and Sent2Vec, whose inputs are means of several rows."""
