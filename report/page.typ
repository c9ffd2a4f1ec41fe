#set page(paper: "$if(papersize)$$papersize$$else$us-letter$endif$", margin: (x: 1in, top: 0.95in, bottom: 0.85in))
